use crate::{describe, prelude::*};

pub const INTERRUPTION_HANDLED: Invariant = Invariant {
    name: "interruption-handled",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A spot warning, a scheduled change, or a notice of a stop or a termination makes \
                the instance's claim deleting. Every message is consumed, and no other kind \
                deletes anything.",
    exceptions: &[
        "A controller without a queue hears nothing.",
        "A notice that comes before the claim names its instance is lost.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L217-L232");

/// How soon after an interruption a new claim is taken to be for its pods.
const RESCHEDULING: SignedDuration = secs(15);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    if !history.is_live() {
        return from_log(history, findings);
    }
    let messages = &history.messages;
    let has_queue = messages.iter().any(|it| it.received.is_some())
        || history.all.calls.iter().any(|call| call.service == "sqs");
    if history.covers(&[Source::Queue]) && !has_queue {
        return;
    }
    for message in messages {
        let timelines = message.notice.instances().iter().filter_map(|id| history.timeline_of(id));
        let timelines: Vec<_> =
            timelines.filter(|timeline| timeline.claim.first().is_some()).collect();
        for timeline in
            timelines.iter().filter(|timeline| is_first_notice(timeline, message.notice))
        {
            match is_actionable(&message.notice) {
                true => check_reaction(history, timeline, message, findings),
                false => check_ignored(history, timeline, message, findings),
            }
        }
        if history.covers(&[Source::Queue]) {
            check_consumption(history, message, timelines.is_empty(), findings);
        }
    }
}

fn is_first_notice(timeline: &NodeTimeline, notice: Seen<Notice>) -> bool {
    // A real cloud's notices can be recorded after the reaction to them.
    let first = timeline.notices.iter().find(|it| is_actionable(it));
    let caused_it = matches!(timeline.cause, Some((Cause::Interrupted, _)))
        && first.is_some_and(|it| it.record == notice.record);
    timeline.terminate_call().is_none_or(|call| call.record > notice.record)
        && (caused_it
            || timeline.claim_deleted().is_none_or(|deleted| deleted.record > notice.record))
}

fn check_reaction(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    message: &Message,
    findings: &mut Findings,
) {
    let (sent, deleted) = (message.notice, timeline.claim_deleted());
    let age = between(sent.at, deleted.map_or(history.end, |deleted| deleted.at));
    let note = |state| {
        let text =
            format!("{} was {state} {age} after {}.", timeline.name(), describe::notice(&sent));
        timeline.note(text).cite(sent).cite(message.received)
    };
    match message.timing(history, history.limits.reaction, deleted) {
        Timing::Met => findings.held(note("deleting").cite(deleted)),
        _ if may_be_lost(history, timeline, sent.at) => findings
            .not_shown(note("not deleting"), "The controller may not have known the instance yet."),
        timing => findings.unless_met(timing, || note("not deleting").cite(message.deleted)),
    }
}

fn check_ignored(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    message: &Message,
    findings: &mut Findings,
) {
    let (name, sent) = (timeline.name(), message.notice);
    let note = |what| {
        timeline.note(format!("{name} was {what} after {}.", describe::notice(&sent))).cite(sent)
    };
    let soon_after = |deleted: &Moment| deleted.at <= sent.at.plus(history.limits.reaction);
    if !matches!(sent.value, Notice::Rebalance(_)) {
        return;
    }
    if let Some(deleted) =
        timeline.claim_deleted().filter(|it| timeline.cause.is_none() && soon_after(it))
    {
        let note = note("deleted").adding("That calls for no action.").cite(deleted);
        let window = Span::around(deleted.at);
        findings.violated_unless_missed(window, &[Source::Claims, Source::Nodes], note);
    } else if message.deleted.is_some() || !history.covers(&[Source::Queue]) {
        findings.held(note("left alone").cite(message.deleted));
    }
}

/// The notices that every launch and termination causes do not count as exercising this.
fn check_consumption(
    history: &IndexedHistory,
    message: &Message,
    names_no_claim: bool,
    findings: &mut Findings,
) {
    let notice = || describe::notice(&message.notice);
    let note = |text| {
        Note::new(text)
            .naming(message.id)
            .cite(message.notice)
            .cite(message.received)
            .cite(message.deleted)
    };
    let is_routine = match message.notice.value {
        Notice::StateChange { instance, .. } => history.timeline_of(instance).is_some(),
        _ => false,
    };
    let within = history.limits.reaction.saturating_add(MESSAGE_VISIBILITY);
    match message.timing(history, within, message.deleted) {
        Timing::Met if names_no_claim && !is_routine => {
            findings.held(note(format!("The controller consumed {}.", notice())))
        }
        Timing::NotYetDue if is_routine => {}
        timing => findings.unless_met(timing, || {
            let age = between(message.notice.at, message.deleted.map_or(history.end, |it| it.at));
            note(format!("After {age} the queue still held {}.", notice()))
        }),
    }
}

fn from_log(history: &IndexedHistory, findings: &mut Findings) {
    let created = history.timelines.iter().filter_map(|timeline| {
        Some((timeline.logged(|fact| *fact == Fact::Created { replacement: false })?.at, timeline))
    });
    let mut created: Vec<_> = created.collect();
    created.sort_by_key(|(at, _)| *at);
    for timeline in &history.timelines {
        let Some(line) = timeline.logged(|fact| matches!(fact, Fact::Interrupted(_))) else {
            continue;
        };
        let next = created.get(created.partition_point(|(at, _)| *at < line.at));
        let note = |outcome: String| {
            let note =
                timeline.note(format!("{} was interrupted, and {outcome}.", timeline.name()));
            let note = note.cite(line).cite(timeline.reached(Milestone::Draining));
            match next.filter(|(at, _)| *at <= line.at.plus(RESCHEDULING)) {
                Some((_, new)) => note.about(new).adding(&format!(
                    "{} came next; an interruption waits for no replacement.",
                    new.name()
                )),
                None => note,
            }
        };
        match timeline.reached(Milestone::NodeGone).or(timeline.reached(Milestone::ClaimGone)) {
            Some(gone) => {
                let later = figure("", history.elapsed(line.moment(), gone), "later");
                findings.held(note(format!("was gone{later}")).cite(gone))
            }
            None => findings.unfinished(note("the log does not show it gone".into())),
        }
    }
}

use super::messages::{Message, may_be_lost};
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

/// How soon after an interruption a new claim is taken to be for its pods.
const RESCHEDULING: SignedDuration = secs(15);

pub const CHECKS: &[Check] = &[Check::Whole(check)];

fn check(case: &Case, notes: &mut Notes) {
    if !case.is_live() {
        return from_log(case, notes);
    }
    let messages = Message::all(case);
    let has_queue = messages.iter().any(|it| it.received.is_some())
        || case.sorted.calls.iter().any(|call| call.service == "sqs");
    if case.covers(&[Source::Queue]) && !has_queue {
        return;
    }
    for message in &messages {
        let lives = message.notice.instances().iter().filter_map(|id| case.life_of(id));
        let lives: Vec<_> = lives.filter(|life| life.claim.first().is_some()).collect();
        for life in lives.iter().filter(|life| is_news(case, life, message.notice)) {
            match is_actionable(&message.notice) {
                true => judge_reaction(case, life, message, notes),
                false => judge_restraint(case, life, message, notes),
            }
        }
        if case.covers(&[Source::Queue]) {
            judge_consumption(case, message, lives.is_empty(), notes);
        }
    }
}

fn is_news(case: &Case, life: &Life, notice: Seen<Notice>) -> bool {
    // A real cloud's notices can be recorded after the reaction to them.
    let first = life.notices.iter().find(|it| is_actionable(it));
    let caused_it = matches!(case.cause_of(life), Some((Cause::Interrupted, _)))
        && first.is_some_and(|it| it.record == notice.record);
    life.terminate_call().is_none_or(|call| call.record > notice.record)
        && (caused_it || life.claim_deleted().is_none_or(|deleted| deleted.record > notice.record))
}

fn judge_reaction(case: &Case, life: &Life, message: &Message, notes: &mut Notes) {
    let (sent, deleted) = (message.notice, life.claim_deleted());
    let age = between(sent.at, deleted.map_or(case.end, |deleted| deleted.at));
    let note = |state| {
        let text = format!("{} was {state} {age} after {}.", life.name(), describe::notice(&sent));
        Note::on(life, text).cite(sent).cite(message.received)
    };
    match message.timing(case, case.limits().reaction, deleted) {
        Timing::Kept => notes.held(note("deleting").cite(deleted)),
        _ if may_be_lost(case, life, sent.at) => {}
        timing => notes.unless_kept(timing, || note("not deleting").cite(message.deleted)),
    }
}

fn judge_restraint(case: &Case, life: &Life, message: &Message, notes: &mut Notes) {
    let (name, sent) = (life.name(), message.notice);
    let note = |what| {
        Note::on(life, format!("{name} was {what} after {}.", describe::notice(&sent))).cite(sent)
    };
    let soon_after = |deleted: &Moment| deleted.at <= sent.at.plus(case.limits().reaction);
    if !matches!(sent.value, Notice::Rebalance(_)) {
        return;
    }
    if let Some(deleted) =
        life.claim_deleted().filter(|it| case.cause_of(life).is_none() && soon_after(it))
    {
        let note = note("deleted").adding("That calls for no action.").cite(deleted);
        notes.violated_unless_missed(
            Span::around(deleted.at),
            &[Source::Claims, Source::Nodes],
            note,
        );
    } else if message.deleted.is_some() || !case.covers(&[Source::Queue]) {
        notes.held(note("left alone").cite(message.deleted));
    }
}

/// The notices that every launch and termination causes do not count as exercising this.
fn judge_consumption(case: &Case, message: &Message, names_no_claim: bool, notes: &mut Notes) {
    let notice = || describe::notice(&message.notice);
    let note = |text| {
        Note::new(text)
            .naming(message.id)
            .cite(message.notice)
            .cite(message.received)
            .cite(message.deleted)
    };
    let is_routine = match message.notice.value {
        Notice::StateChange { instance, .. } => case.life_of(instance).is_some(),
        _ => false,
    };
    let within = case.limits().reaction.saturating_add(MESSAGE_VISIBILITY);
    match message.timing(case, within, message.deleted) {
        Timing::Kept if names_no_claim && !is_routine => {
            notes.held(note(format!("The controller consumed {}.", notice())))
        }
        Timing::NotYetDue if is_routine => {}
        timing => notes.unless_kept(timing, || {
            let age = between(message.notice.at, message.deleted.map_or(case.end, |it| it.at));
            note(format!("After {age} the queue still held {}.", notice()))
        }),
    }
}

fn from_log(case: &Case, notes: &mut Notes) {
    let created = case.lives.iter().filter_map(|life| {
        Some((life.logged(|fact| *fact == Fact::Created { replacement: false })?.at, life))
    });
    let mut created: Vec<_> = created.collect();
    created.sort_by_key(|(at, _)| *at);
    for life in &case.lives {
        let Some(line) = life.logged(|fact| matches!(fact, Fact::Interrupted(_))) else { continue };
        let next = created.get(created.partition_point(|(at, _)| *at < line.at));
        let note = |outcome: String| {
            let note = Note::on(life, format!("{} was interrupted, and {outcome}.", life.name()));
            let note = note.cite(line).cite(life.reached(Milestone::Draining));
            match next.filter(|(at, _)| *at <= line.at.plus(RESCHEDULING)) {
                Some((_, new)) => note.about(new).adding(&format!(
                    "{} came next; an interruption waits for no replacement.",
                    new.name()
                )),
                None => note,
            }
        };
        match life.reached(Milestone::NodeGone).or(life.reached(Milestone::ClaimGone)) {
            Some(gone) => {
                notes.held(note(format!("was gone {} later", between(line.at, gone.at))).cite(gone))
            }
            None => notes.unfinished(note("the log does not show it gone".into())),
        }
    }
}

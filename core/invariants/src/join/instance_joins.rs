use super::{given_up, late_row, lost_instance, usual_causes::Causes};
use crate::prelude::*;

pub const INSTANCE_JOINS: Invariant = Invariant {
    name: "instance-joins",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A launched instance registers as a Node within the join limit, and before its \
                claim is given up on.",
    exceptions: &[
        "A claim that was deleted on request, expired or was interrupted from outside owes no \
         Node. An instance that ends with no warning is no such interruption.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/nodeclaims.md?plain=1#L14-L17");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let causes = Causes::of(history);
    history.timelines.iter().for_each(|it| check_node(history, it, &causes, findings));
}

fn check_node(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    causes: &Causes,
    findings: &mut Findings,
) {
    if timeline.lifecycle.claim.is_none() {
        return;
    }
    let launched =
        timeline.reached(Milestone::Launched).or(timeline.launched().map(|claim| claim.moment()));
    match (launched, timeline.claim.last()) {
        (Some(launched), Some(claim)) => {
            from_claim(history, timeline, launched, claim, causes, findings)
        }
        (launched, None) => from_log(history, timeline, launched, causes, findings),
        (None, Some(claim))
            if !history.is_live() && claim.meta.deleting.is_none() && claim.node.is_none() =>
        {
            let reason = claim.conditions.get(Conditions::LAUNCHED).map(|it| one_line(&it.message));
            let message =
                format!("{} has no instance yet{}.", timeline.name(), in_parens(reason.as_deref()));
            findings.unfinished(timeline.note(message).cite(claim));
        }
        (None, Some(_)) => {}
    }
    if !history.is_live()
        && launched.is_none()
        && timeline.lifecycle.node.is_none()
        && timeline.claim.find(is_manifest).is_none()
    {
        from_events(history, timeline, findings);
    }
}

fn from_claim(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    launched: Moment,
    claim: Seen<Claim>,
    causes: &Causes,
    findings: &mut Findings,
) {
    if let Some(registered) = timeline.reached(Milestone::Registered) {
        return joined(history, timeline, launched, registered, findings);
    }
    let shows_no_node =
        claim.conditions.get(Conditions::REGISTERED).is_some() || claim.node.is_none();
    if !shows_no_node || claim.conditions.is_true(Conditions::READY) {
        return;
    }
    if history.reached_before_watch(timeline, Milestone::Deleting) {
        return;
    }
    let from = timeline.stated_time(Conditions::LAUNCHED, launched);
    let from = from.min(history.time_of(Milestone::Launched, launched));
    let deleted = timeline.reached(Milestone::Deleting);
    let until = deleted.map_or(history.seen_until(timeline), |deleted| deleted.at);
    let dead = dead_instance(history, timeline, until);
    let lost = dead.map(|it| it.moment()).or(lost_instance(timeline).map(|it| it.moment()));
    let lost = lost.filter(|_| !history.is_live());
    let note = || {
        let (instance, name) = (timeline.instance_name(), timeline.name());
        let age = history.lasted(from, until).map_or("since".into(), |age| age + " after");
        let stage = stage(history, timeline, dead.map_or(until, |dead| dead.at.max(until)));
        let message = format!("{name} had not joined {age} the launch of {instance}: {stage}.");
        let untainted = registration_reason(timeline, until) == Some("UnregisteredTaintNotFound");
        let note = timeline.note(message).known_bug(&UNTAINTED_NODE_NOT_REGISTERED, untainted);
        let note =
            note.cite(launched).cite(timeline.instance.at(until)).cite(timeline.node.at(until));
        let note = note.cite(deleted.unwrap_or(claim.moment())).cite(lost);
        causes.add_to(note, timeline, lost.is_some())
    };
    if dead.is_some() {
        return findings.violated(note());
    }
    match history.claim_timing(
        timeline,
        from,
        history.limits.join,
        deleted.map(|deleted| deleted.at),
    ) {
        Timing::Met | Timing::Excused | Timing::Uncertain
            if given_up(history, timeline, INSTANCE_JOINS) =>
        {
            findings.violated(note())
        }
        Timing::Met if history.is_live() => findings.not_shown(note(), super::UNWANTED),
        Timing::Met if timeline.cause.is_none() && timeline.claim.gone.is_some() => {
            let log = history.advice().get_log();
            findings.inconclusive(note().adding(&format!("To see why it went, add {log}.")))
        }
        timing => findings.unless_met(timing, note),
    }
}

/// A listing that shows the instance ended while its claim still waited for it, or at its launch.
fn dead_instance<'h>(
    history: &IndexedHistory,
    timeline: &NodeTimeline<'h>,
    waited_until: Timestamp,
) -> Option<Seen<'h, Instance>> {
    const FAILED_LAUNCH: [&str; 4] = [
        "Client.Invalid",
        "Client.InternalError",
        "Client.VolumeLimitExceeded",
        "Server.InternalError",
    ];
    let instance = timeline.instance.find(|it| it.state.is_terminating())?;
    let reason = instance.value.state_reason.as_deref().unwrap_or_default();
    let was_awaited = !history.header.clockless
        && instance.at <= waited_until
        && timeline.reached(Milestone::Deleting).is_none()
        && !reason.contains("Spot");
    let failed = FAILED_LAUNCH.iter().any(|code| reason.starts_with(code));
    (!history.is_live() && (was_awaited || failed)).then_some(instance)
}

fn joined(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    launched: Moment,
    registered: Moment,
    findings: &mut Findings,
) {
    let name = timeline.name();
    let note = |message| timeline.note(message).cite(launched).cite(registered);
    if history.predates_watch(registered) {
        return findings.held(note(format!("{name} has joined.")));
    }
    if !timeline.is_timed(Conditions::LAUNCHED) || !timeline.is_timed(Conditions::REGISTERED) {
        let is_row = !timeline.is_timed(Conditions::REGISTERED);
        return match late_row(timeline, launched, history.limits.join, registered)
            .filter(|_| is_row)
        {
            Some(row) => {
                let age = between(launched.at, row.at);
                let message = format!("{name} joined, but had no Node {age} after its launch.");
                findings.violated(note(message).cite(row))
            }
            None => findings.held(note(format!("{name} has joined."))),
        };
    }
    let launched = Moment { at: history.time_of(Milestone::Launched, launched), ..launched };
    let (took, limit) = (between(launched.at, registered.at), history.limits.join);
    match history.claim_timing(timeline, launched.at, limit, Some(registered.at)) {
        Timing::Met => {
            let after = figure("", history.elapsed(launched, registered), "after its launch");
            findings.held(note(format!("{name} joined{after}.")))
        }
        late => findings.unless_met(late, || {
            note(format!("{name} took {took} to join; the limit is {}.", format_duration(limit)))
        }),
    }
}

/// Where the join stopped.
fn stage(history: &IndexedHistory, timeline: &NodeTimeline, at: Timestamp) -> String {
    let reason = in_parens(registration_reason(timeline, at));
    if timeline.node.at(at).is_some() {
        return format!("its Node appeared, but was not registered{reason}");
    }
    let terminated = timeline.terminate_call().map_or(usize::MAX, |call| call.record);
    match timeline.instance.states.iter().rfind(|it| it.at <= at && it.record < terminated) {
        Some(it) if it.state == InstanceState::Running && history.covers(&[Source::Nodes]) => {
            "the instance ran, but its kubelet made no Node".into()
        }
        Some(it) => {
            format!("the instance was {}{}", it.state.name(), in_parens(it.state_reason.as_deref()))
        }
        None => format!("no Node was registered{reason}"),
    }
}

fn registration_reason<'h>(timeline: &NodeTimeline<'h>, at: Timestamp) -> Option<&'h str> {
    let claim = timeline.claim.at(at).or(timeline.claim.last())?;
    Some(&claim.value.conditions.get(Conditions::REGISTERED)?.reason)
}

/// Not every release logs a registration at INFO, so only the claim's end can prove a violation.
fn from_log(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    launched: Option<Moment>,
    causes: &Causes,
    findings: &mut Findings,
) {
    let (name, instance) = (timeline.name(), timeline.instance_name());
    let unregistered = timeline.logged(|fact| {
        *fact == Fact::ClaimReleased { launched: Some(true), registered: Some(false) }
    });
    let had_instance = launched.is_some() || unregistered.is_some();
    let timed_out = timeline.logged(|fact| *fact == Fact::TimedOut).filter(|_| had_instance);
    let has_node =
        timeline.lifecycle.node.is_some() || timeline.reached(Milestone::Registered).is_some();
    if let Some(lost) = lost_instance(timeline).filter(|_| had_instance && !has_node) {
        let after = launched.and_then(|launched| history.elapsed(launched, lost.moment()));
        let after = figure("", after, "after its launch");
        let message = format!("{name} got no Node: {instance} was stopped or terminated{after}.");
        let note = timeline.note(message).cite(launched).cite(lost).cite(unregistered);
        let note = causes.add_to(note, timeline, true);
        // In a log that has lost fields, the line may have named a Node.
        if unregistered.is_some() || history.covers(&[Source::Log]) {
            findings.violated(note);
        } else {
            let log = history.advice().get_log();
            findings.inconclusive(
                note.adding(&format!(
                    "To be sure that it had none, get all of the log with {log}."
                )),
            );
        }
    } else if let Some(ended) = timed_out.or(unregistered) {
        let start = timeline.reached(Milestone::Created).or(launched);
        let shown_age = start.and_then(|start| history.elapsed(start, ended.moment()));
        let age =
            start.filter(|_| shown_age.is_some()).map(|start| ended.at.duration_since(start.at));
        let after = figure("after", shown_age, "");
        let message =
            format!("{name} was deleted{after}: {instance} was launched, but no Node registered.");
        let note = timeline.note(message).cite(start).cite(launched).cite(ended);
        // The timeout counts from a time that is cut to the second.
        let limit = history.limits.join.min(REGISTRATION_TIMEOUT.saturating_sub(SKEW));
        let is_warned = |fact: &Fact| {
            matches!(
                fact,
                Fact::Expired
                    | Fact::Interrupted(Interruption::Spot | Interruption::ScheduledChange)
            )
        };
        if timed_out.is_some() || age.is_some_and(|age| age >= limit) {
            findings.violated(causes.add_to(note, timeline, false));
        } else if let Some(warning) = timeline.logged(is_warned) {
            findings.not_shown(note.cite(warning), super::UNWANTED);
        } else {
            let log = history.advice().get_log();
            let note = note.adding(&format!(
                "The log does not show that it timed out. Get more of it with {log}."
            ));
            findings.inconclusive(causes.add_to(note, timeline, false));
        }
    } else if let Some(launched) = launched {
        match timeline.reached(Milestone::Registered) {
            Some(registered) => joined(history, timeline, launched, registered, findings),
            None if timeline.lifecycle.node.is_some() => {
                let named = timeline.lines.iter().find(|line| line.node.is_some()).copied();
                findings
                    .held(timeline.note(format!("{name} has joined.")).cite(launched).cite(named));
            }
            None => {
                let rest = history.lasted(launched.at, history.log_end);
                let message = match rest.filter(|_| !history.is_untimed(launched)) {
                    Some(rest) => format!(
                        "{name} was launched, and the {rest} of log after that show no Node for it."
                    ),
                    None => format!("{name} was launched, and the log ends with no Node for it."),
                };
                findings.unfinished(causes.add_to(
                    timeline.note(message).cite(launched),
                    timeline,
                    false,
                ));
            }
        }
    }
}

/// Karpenter repeats this event while a claim has no Node, but also once its Node has gone.
fn from_events(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    const NO_NODE: [&str; 2] =
        ["doesn't contain both a node and a nodeclaim", "does not have an associated node"];
    let says_so = |event: &KubeEvent| NO_NODE.iter().any(|it| event.message.contains(it));
    let Some((event, span)) = timeline.repeated(says_so) else { return };
    let (name, age) = (timeline.name(), figure("for", history.lasted(span.from, span.to), ""));
    let claims = history.advice().get_claims();
    let message = format!("{name} had no Node{age}. See whether it ever had one with {claims}.");
    findings.inconclusive(timeline.note(message).cite(event));
}

use super::given_up;
use crate::prelude::*;

pub const INSTANCE_JOINS: Invariant = Invariant {
    name: "instance-joins",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A launched instance registers as a Node within the join limit, and before its \
                claim is given up on.",
    exceptions: &[
        "A claim that was deleted on request, expired or was interrupted from outside owes no \
         Node.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/nodeclaims.md?plain=1#L14-L17");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    if timeline.lifecycle.claim.is_none() {
        return;
    }
    let launched =
        timeline.reached(Milestone::Launched).or(timeline.launched().map(|claim| claim.moment()));
    match (launched, timeline.claim.last()) {
        (Some(launched), Some(claim)) => from_claim(history, timeline, launched, claim, findings),
        (launched, None) => from_log(history, timeline, launched, findings),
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
    if !history.is_live() && launched.is_none() && timeline.lifecycle.node.is_none() {
        from_events(timeline, findings);
    }
}

fn from_claim(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    launched: Moment,
    claim: Seen<Claim>,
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
    let from = timeline.stated_time(Conditions::LAUNCHED, launched);
    let deleted = timeline.reached(Milestone::Deleting);
    let until = deleted.map_or(history.seen_until(timeline), |deleted| deleted.at);
    let note = || {
        let (instance, name, age) =
            (timeline.instance_name(), timeline.name(), between(from, until));
        let stage = stage(history, timeline, until);
        let message =
            format!("{name} had not joined {age} after the launch of {instance}: {stage}.");
        let untainted = registration_reason(timeline, until) == Some("UnregisteredTaintNotFound");
        let note = timeline.note(message).known_bug(&UNTAINTED_NODE_NOT_REGISTERED, untainted);
        let note =
            note.cite(launched).cite(timeline.instance.at(until)).cite(timeline.node.at(until));
        note.cite(deleted.unwrap_or(claim.moment()))
    };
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
        timing => findings.unless_met(timing, note),
    }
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
    if !timeline.is_timed(Conditions::LAUNCHED) || !timeline.is_timed(Conditions::REGISTERED) {
        return findings.held(note(format!("{name} has joined.")));
    }
    let (took, limit) = (between(launched.at, registered.at), history.limits.join);
    match history.claim_timing(timeline, launched.at, limit, Some(registered.at)) {
        Timing::Met => findings.held(note(format!("{name} joined {took} after its launch."))),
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
    findings: &mut Findings,
) {
    let name = timeline.name();
    let unregistered = timeline.logged(|fact| {
        *fact == Fact::ClaimReleased { launched: Some(true), registered: Some(false) }
    });
    let timed_out = timeline
        .logged(|fact| *fact == Fact::TimedOut)
        .filter(|_| launched.is_some() || unregistered.is_some());
    if let Some(ended) = timed_out.or(unregistered) {
        let start = timeline.reached(Milestone::Created).or(launched);
        let age = start.map(|start| ended.at.duration_since(start.at));
        let after = age.map(|age| format!(" after {}", format_duration(age))).unwrap_or_default();
        let instance = timeline.instance_name();
        let message =
            format!("{name} was deleted{after}: {instance} was launched, but no Node registered.");
        let note = timeline.note(message).cite(start).cite(launched).cite(ended);
        // The timeout counts from a time that is cut to the second.
        let limit = history.limits.join.min(REGISTRATION_TIMEOUT.saturating_sub(SKEW));
        if timed_out.is_some() || age.is_some_and(|age| age >= limit) {
            findings.violated(note);
        } else {
            let note = note.adding("The log does not show that it timed out.");
            findings.inconclusive(note.adding(&format!("Get more of it with {GET_LOG}.")));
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
                let rest = between(launched.at, history.log_end);
                let message = format!(
                    "{name} was launched, and the {rest} of log after that show no Node for it."
                );
                findings.unfinished(timeline.note(message).cite(launched));
            }
        }
    }
}

/// Karpenter repeats this event while a claim has no Node, but also once its Node has gone.
fn from_events(timeline: &NodeTimeline, findings: &mut Findings) {
    const NO_NODE: [&str; 2] =
        ["doesn't contain both a node and a nodeclaim", "does not have an associated node"];
    let says_so = |event: &KubeEvent| NO_NODE.iter().any(|it| event.message.contains(it));
    let Some((event, span)) = timeline.repeated(says_so) else { return };
    let (name, age) = (timeline.name(), format_duration(span.length()));
    let message =
        format!("{name} had no Node for {age}. See whether it ever had one with {GET_CLAIMS}.");
    findings.inconclusive(timeline.note(message).cite(event));
}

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

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    if life.cycle.claim.is_none() {
        return;
    }
    let launched = life.reached(Milestone::Launched).or(life.bound().map(|claim| claim.moment()));
    match (launched, life.claim.last()) {
        (Some(launched), Some(claim)) => from_claim(case, life, launched, claim, notes),
        (launched, None) => from_log(case, life, launched, notes),
        (None, Some(claim))
            if !case.is_live() && claim.meta.deleting.is_none() && claim.node.is_none() =>
        {
            let reason = claim.conditions.get(Conditions::LAUNCHED).map(|it| one_line(&it.message));
            let message =
                format!("{} has no instance yet{}.", life.name(), aside(reason.as_deref()));
            notes.unfinished(Note::on(life, message).cite(claim));
        }
        (None, Some(_)) => {}
    }
    if !case.is_live() && launched.is_none() && life.cycle.node.is_none() {
        from_events(life, notes);
    }
}

fn from_claim(case: &Case, life: &Life, launched: Moment, claim: Seen<Claim>, notes: &mut Notes) {
    if let Some(registered) = life.reached(Milestone::Registered) {
        return joined(case, life, launched, registered, notes);
    }
    let shows_no_node =
        claim.conditions.get(Conditions::REGISTERED).is_some() || claim.node.is_none();
    if !shows_no_node || claim.conditions.is_true(Conditions::READY) {
        return;
    }
    let from = life.stated_time(Conditions::LAUNCHED, launched);
    let deleted = life.reached(Milestone::Deleting);
    let until = deleted.map_or(case.seen_until(life), |deleted| deleted.at);
    let note = || {
        let (instance, name, age) = (life.instance_name(), life.name(), between(from, until));
        let stage = stage(case, life, until);
        let message =
            format!("{name} had not joined {age} after the launch of {instance}: {stage}.");
        let untainted = registration_reason(life, until) == Some("UnregisteredTaintNotFound");
        let note = Note::on(life, message).like(&UNTAINTED_NODE_NOT_REGISTERED, untainted);
        let note = note.cite(launched).cite(life.instance.at(until)).cite(life.node.at(until));
        note.cite(deleted.unwrap_or(claim.moment()))
    };
    match case.claim_timing(life, from, case.limits().join, deleted.map(|deleted| deleted.at)) {
        Timing::Kept | Timing::Blurred if given_up(case, life, INSTANCE_JOINS) => {
            notes.violated(note())
        }
        timing => notes.unless_kept(timing, note),
    }
}

fn joined(case: &Case, life: &Life, launched: Moment, registered: Moment, notes: &mut Notes) {
    let name = life.name();
    let note = |message| Note::on(life, message).cite(launched).cite(registered);
    if !life.is_timed(Conditions::LAUNCHED) || !life.is_timed(Conditions::REGISTERED) {
        return notes.held(note(format!("{name} has joined.")));
    }
    let (took, limit) = (between(launched.at, registered.at), case.limits().join);
    match case.claim_timing(life, launched.at, limit, Some(registered.at)) {
        Timing::Kept => notes.held(note(format!("{name} joined {took} after its launch."))),
        late => notes.unless_kept(late, || {
            note(format!("{name} took {took} to join; the limit is {}.", format_duration(limit)))
        }),
    }
}

/// Where the join stopped.
fn stage(case: &Case, life: &Life, at: Timestamp) -> String {
    let reason = aside(registration_reason(life, at));
    if life.node.at(at).is_some() {
        return format!("its Node appeared, but was not registered{reason}");
    }
    let terminated = life.terminate_call().map_or(usize::MAX, |call| call.record);
    match life.instance.states.iter().rfind(|it| it.at <= at && it.record < terminated) {
        Some(it) if it.state == InstanceState::Running && case.covers(&[Source::Nodes]) => {
            "the instance ran, but its kubelet made no Node".into()
        }
        Some(it) => {
            format!("the instance was {}{}", it.state.name(), aside(it.state_reason.as_deref()))
        }
        None => format!("no Node was registered{reason}"),
    }
}

fn registration_reason<'h>(life: &Life<'h>, at: Timestamp) -> Option<&'h str> {
    let claim = life.claim.at(at).or(life.claim.last())?;
    Some(&claim.value.conditions.get(Conditions::REGISTERED)?.reason)
}

/// Not every release logs a registration at INFO, so only the claim's end can accuse.
fn from_log(case: &Case, life: &Life, launched: Option<Moment>, notes: &mut Notes) {
    let name = life.name();
    let unregistered = life.logged(|fact| {
        *fact == Fact::ClaimReleased { launched: Some(true), registered: Some(false) }
    });
    let timed_out = life
        .logged(|fact| *fact == Fact::TimedOut)
        .filter(|_| launched.is_some() || unregistered.is_some());
    if let Some(ended) = timed_out.or(unregistered) {
        let start = life.reached(Milestone::Created).or(launched);
        let age = start.map(|start| ended.at.duration_since(start.at));
        let after = age.map(|age| format!(" after {}", format_duration(age))).unwrap_or_default();
        let instance = life.instance_name();
        let message =
            format!("{name} was deleted{after}: {instance} was launched, but no Node registered.");
        let note = Note::on(life, message).cite(start).cite(launched).cite(ended);
        // The timeout counts from a time that is cut to the second.
        let limit = case.limits().join.min(REGISTRATION_TIMEOUT.saturating_sub(SKEW));
        if timed_out.is_some() || age.is_some_and(|age| age >= limit) {
            notes.violated(note);
        } else {
            let note = note.adding("The log does not show that it timed out.");
            notes.inconclusive(note.adding(&format!("Get more of it with {GET_LOG}.")));
        }
    } else if let Some(launched) = launched {
        match life.reached(Milestone::Registered) {
            Some(registered) => joined(case, life, launched, registered, notes),
            None if life.cycle.node.is_some() => {
                let named = life.lines.iter().find(|line| line.node.is_some()).copied();
                notes
                    .held(Note::on(life, format!("{name} has joined.")).cite(launched).cite(named));
            }
            None => {
                let rest = between(launched.at, case.log_end);
                let message = format!(
                    "{name} was launched, and the {rest} of log after that show no Node for it."
                );
                notes.unfinished(Note::on(life, message).cite(launched));
            }
        }
    }
}

/// Karpenter repeats this event while a claim has no Node, but also once its Node has gone.
fn from_events(life: &Life, notes: &mut Notes) {
    const NO_NODE: [&str; 2] =
        ["doesn't contain both a node and a nodeclaim", "does not have an associated node"];
    let says_so = |event: &KubeEvent| NO_NODE.iter().any(|it| event.message.contains(it));
    let Some((event, span)) = life.repeated(says_so) else { return };
    let (name, age) = (life.name(), format_duration(span.length()));
    let message =
        format!("{name} had no Node for {age}. See whether it ever had one with {GET_CLAIMS}.");
    notes.inconclusive(Note::on(life, message).cite(event));
}

use super::{given_up, late_row};
use crate::prelude::*;

pub const NODE_INITIALIZES: Invariant = Invariant {
    name: "node-initializes",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A registered Node is initialized within the initialization limit, and before its \
                claim is given up on.",
    exceptions: &[
        "Karpenter has no timeout for this, so a failure is no defect of the controller.",
        "A claim that was deleted on request, expired or was interrupted from outside owes \
         nothing.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("troubleshooting.md?plain=1#L524-L551");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let with_node =
        timeline.claim.find(|claim| claim.node.is_some()).filter(|_| !history.is_live());
    let Some(registered) =
        timeline.reached(Milestone::Registered).or(with_node.map(|it| it.moment()))
    else {
        return;
    };
    match (timeline.reached(Milestone::Initialized), timeline.claim.last()) {
        (Some(initialized), _) => finished(history, timeline, registered, initialized, findings),
        (None, _) if history.reached_before_watch(timeline, Milestone::Deleting) => {}
        (None, Some(claim)) => waiting(history, timeline, registered, claim, findings),
        (None, None) if timeline.reached(Milestone::Deleting).is_none() => {
            let message = format!(
                "{} registered, and the log does not show it initialized.",
                timeline.name()
            );
            findings.unfinished(timeline.note(message).cite(registered));
        }
        (None, None) => {}
    }
}

fn finished(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    registered: Moment,
    initialized: Moment,
    findings: &mut Findings,
) {
    let name = timeline.name();
    let note = |message| timeline.note(message).cite(registered).cite(initialized);
    if !timeline.is_timed(Conditions::INITIALIZED)
        && let Some(row) = late_row(timeline, registered, history.limits.initialize, initialized)
    {
        let age = between(registered.at, row.at);
        let message = format!("{name} was not initialized {age} after it was seen with a Node.");
        return findings.violated(note(message).cite(row));
    }
    if registered.at == initialized.at
        || !timeline.is_timed(Conditions::REGISTERED)
        || !timeline.is_timed(Conditions::INITIALIZED)
    {
        return findings.held(note(format!("{name} is initialized.")));
    }
    let from = history.time_of(Milestone::Registered, registered);
    let (took, limit) = (between(from, initialized.at), history.limits.initialize);
    match history.claim_timing(timeline, from, limit, Some(initialized.at)) {
        Timing::Met => {
            findings.held(note(format!("{name} was initialized {took} after it registered.")))
        }
        late => findings.unless_met(late, || {
            note(format!(
                "{name} took {took} to initialize; the limit is {}.",
                format_duration(limit)
            ))
        }),
    }
}

fn waiting(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    registered: Moment,
    claim: Seen<Claim>,
    findings: &mut Findings,
) {
    let deleted = timeline.reached(Milestone::Deleting);
    let claim = deleted.and_then(|deleted| timeline.claim.at(deleted.at)).unwrap_or(claim);
    let condition =
        claim.conditions.get(Conditions::INITIALIZED).or(claim.conditions.get(Conditions::READY));
    let Some(condition) = condition.filter(|condition| condition.status != Status::True) else {
        return;
    };
    if claim.conditions.get(Conditions::INITIALIZED).is_none()
        && condition.status == Status::Unknown
    {
        let message = format!(
            "{} has a Node and is not Ready, as when it is starting or being deleted. \
             See which with {}.",
            timeline.name(),
            history.advice().get_claims()
        );
        return findings.inconclusive(timeline.note(message).cite(claim));
    }
    let from = timeline.stated_time(Conditions::REGISTERED, registered);
    let from = from.min(history.time_of(Milestone::Registered, registered));
    let (origin, limit) = match timeline.is_timed(Conditions::REGISTERED) {
        true => ("it registered", history.limits.initialize),
        false => ("its creation", history.limits.initialize.saturating_add(history.limits.join)),
    };
    let until = deleted.map_or(history.seen_until(timeline), |deleted| deleted.at);
    let note = || {
        let why = if condition.message.is_empty() { &condition.reason } else { &condition.message };
        let (name, why) = (timeline.name(), in_parens(Some(&one_line(why))));
        let age = figure("", history.lasted(from, until), &format!("after {origin}"));
        let note = timeline.note(format!("{name} was not initialized{age}{why}."));
        note.cite(registered).cite(timeline.node.at(until)).cite(claim).cite(deleted)
    };
    match history.claim_timing(timeline, from, limit, deleted.map(|deleted| deleted.at)) {
        Timing::Met | Timing::Excused | Timing::Uncertain
            if history.is_live() && given_up(history, timeline, NODE_INITIALIZES) =>
        {
            findings.violated(note())
        }
        Timing::Met if history.is_live() => findings.not_shown(note(), super::UNWANTED),
        timing => findings.unless_met(timing, note),
    }
}

//! From a claim to an initialized Node.

mod usual_causes;

use crate::prelude::*;

const TOPIC: &str = "join";
const UNWANTED: &str = "It was deleted first, for a cause from outside.";

crate::catalog::invariants! {
    instance_joins::INSTANCE_JOINS,
    node_initializes::NODE_INITIALIZES,
    unjoined_claim_removed::UNJOINED_CLAIM_REMOVED,
    conditions_in_order::CONDITIONS_IN_ORDER,
    progress_is_kept::PROGRESS_IS_KEPT,
    one_instance_per_claim::ONE_INSTANCE_PER_CLAIM,
    node_synced_at_registration::NODE_SYNCED_AT_REGISTRATION,
    initialized_only_when_ready::INITIALIZED_ONLY_WHEN_READY,
}

/// Whether a claim was deleted because it made no progress, rather than because it was no longer
/// wanted. A scenario that blocked the outcome on purpose may do the giving up itself.
fn given_up(history: &IndexedHistory, timeline: &NodeTimeline, outcome: Invariant) -> bool {
    let Some(deleted) = timeline.reached(Milestone::Deleting) else { return false };
    let is_act =
        |step: &Seen<Script>| matches!(step.value, Script::Act(_)) && step.record < deleted.record;
    let was_unwanted = match timeline.cause {
        Some((Cause::TimedOut | Cause::Unhealthy, _)) => false,
        Some((Cause::Interrupted, _)) if history.is_watch() => lost_instance(timeline).is_none(),
        Some((Cause::InstanceGone | Cause::Interrupted, _)) if history.is_live() => {
            timeline.script.iter().any(is_act)
        }
        Some((Cause::InstanceGone | Cause::Interrupted, _)) => lost_instance(timeline).is_none(),
        Some(_) => true,
        None => !history.is_live() || history.is_watch(),
    };
    !was_unwanted || history.all.script.iter().any(|step| expects_failure(step, outcome, timeline))
}

/// The line that says that the instance ended by itself, with no warning before.
fn lost_instance<'h>(timeline: &NodeTimeline<'h>) -> Option<Seen<'h, LogLine>> {
    let first = timeline.logged(|fact| {
        matches!(fact, Fact::Interrupted(_) | Fact::ClaimCollected | Fact::TimedOut | Fact::Expired)
    });
    first.filter(|line| {
        matches!(
            line.fact,
            Some(Fact::Interrupted(Interruption::StateChange) | Fact::ClaimCollected)
        )
    })
}

/// The last row of a watch that lacks a step, if that was more than `limit` after `from`.
fn late_row<'h>(
    timeline: &NodeTimeline<'h>,
    from: Moment,
    limit: SignedDuration,
    step: Moment,
) -> Option<Seen<'h, Claim>> {
    let last = timeline.claim.states.iter().copied().rfind(|it| it.moment() < step)?;
    (from.at.plus(limit) < last.at).then_some(last)
}

fn expects_failure(step: &Script, outcome: Invariant, timeline: &NodeTimeline) -> bool {
    let Script::ExpectFailure { invariant, subjects } = step else { return false };
    let is_named = |name| subjects.iter().any(|subject| subject == name);
    invariant == outcome.name && (subjects.is_empty() || timeline.lifecycle.names().any(is_named))
}

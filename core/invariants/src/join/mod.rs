//! From a claim to an initialized Node.

pub mod conditions_in_order;
pub mod initialized_only_when_ready;
pub mod instance_joins;
pub mod node_initializes;
pub mod node_synced_at_registration;
pub mod one_instance_per_claim;
pub mod progress_is_kept;
pub mod unjoined_claim_removed;

use crate::prelude::*;

const TOPIC: &str = "join";

/// Whether a claim was deleted because it made no progress, rather than because it was no longer
/// wanted. A scenario that blocked the outcome on purpose may do the giving up itself.
fn given_up(case: &Case, life: &Life, outcome: Invariant) -> bool {
    let Some(deleted) = life.reached(Milestone::Deleting) else { return false };
    let is_act =
        |step: &Seen<Script>| matches!(step.value, Script::Act(_)) && step.record < deleted.record;
    let was_unwanted = match case.cause_of(life) {
        Some((Cause::TimedOut | Cause::Unhealthy, _)) => false,
        Some((Cause::InstanceGone | Cause::Interrupted, _)) => {
            life.script.iter().any(is_act) || !case.is_live()
        }
        Some(_) => true,
        None => !case.is_live(),
    };
    !was_unwanted || case.sorted.script.iter().any(|step| expects_failure(step, outcome, life))
}

fn expects_failure(step: &Script, outcome: Invariant, life: &Life) -> bool {
    let Script::ExpectFailure { invariant, subjects } = step else { return false };
    let is_named = |name| subjects.iter().any(|subject| subject == name);
    invariant == outcome.name && (subjects.is_empty() || life.cycle.names().any(is_named))
}

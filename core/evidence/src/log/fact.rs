//! What each release's messages mean.

use plumbline_history::{Fact, Interruption};

use super::{Fields, command};

pub fn of(fields: &Fields) -> Option<Fact> {
    let replacement = || {
        let source = fields.controller().unwrap_or_default();
        source.starts_with("disruption") || source.starts_with("deprovisioning")
    };
    Some(match fields.message() {
        "created nodeclaim" | "created machine" => Fact::Created { replacement: replacement() },
        "launched nodeclaim"
        | "launched machine"
        | "launched new instance"
        | "launched instance" => Fact::Launched { replacement: replacement() },
        "failed launching nodeclaim" => Fact::LaunchFailed,
        "registered nodeclaim" | "registered machine" => Fact::Registered,
        "initialized nodeclaim" | "initialized machine" | "node initialized" => Fact::Initialized,
        "terminating due to timeout"
        | "terminating due to registration ttl"
        | "terminating machine due to registration ttl" => Fact::TimedOut,
        "marking drifted" | "marking machine as drifted" | "annotating node as drifted" => {
            Fact::Drifted
        }
        "disrupting node(s)" => Fact::Decided(command::from_fields(fields)),
        "command succeeded" => Fact::CommandSucceeded { id: command::from_fields(fields).id },
        "failed terminating nodes while executing a disruption command" => command_failed(fields),
        "deleting expired nodeclaim" => Fact::Expired,
        "initiating delete from interruption message"
        | "initiating delete for machine from interruption message"
        | "deleted machine from interruption message"
        | "deleted node from interruption message" => Fact::Interrupted(interruption(fields)),
        "cluster is waiting on sync for extended duration" => Fact::OutOfSync,
        "deleting unhealthy node" => Fact::Unhealthy,
        "tainted node" | "cordoned node" => Fact::TerminationStarted,
        "deleted node" => Fact::NodeReleased,
        "deleted nodeclaim" | "deleted machine" => claim_released(fields),
        "garbage collected cloudprovider instance" | "garbage collected cloudprovider machine" => {
            Fact::InstanceCollected
        }
        _ => return of_composed(fields),
    })
}

/// Messages that were put together from a format and its values.
fn of_composed(fields: &Fields) -> Option<Fact> {
    let message = fields.message();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| message.starts_with(prefix));
    if starts(&["deprovisioning via ", "disrupting via ", "disrupting nodeclaim(s) via "]) {
        Some(Fact::Decided(command::from_sentence(fields)))
    } else if starts(&["failed to disrupt nodes"]) {
        Some(command_failed(fields))
    } else if starts(&["Continuing to terminate drifted ", "continuing to expire node "]) {
        Some(Fact::NowhereToReschedule)
    } else if starts(&["Waiting on node deletion", "Waiting on machine deletion"]) {
        // Anything after that is an error from the API server, and the Node may well be gone.
        message.ends_with("to be not found").then_some(Fact::DeletionWaitExceeded)
    } else if starts(&["garbage collect"]) {
        message.ends_with("no cloudprovider representation").then_some(Fact::ClaimCollected)
    } else {
        of_error(fields)
    }
}

/// Older releases log an error as the message.
fn of_error(fields: &Fields) -> Option<Fact> {
    if fields.error.is_none() && fields.level() < plumbline_history::Level::Warn {
        return None;
    }
    let error = fields.error.as_deref().unwrap_or(fields.message());
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| error.contains(phrase));
    if says(&["finalizer, NodeClaim", "finalizer, Machine", "finalizer, Node "])
        && error.contains("removing")
        && error.contains(" is invalid")
    {
        Some(Fact::FinalizerRejected)
    } else if says(&["launching replacement"]) {
        Some(command_failed(fields))
    } else if fields.claim.is_some()
        && says(&["launching nodeclaim", "creating instance", "creating machine"])
    {
        Some(Fact::LaunchFailed)
    } else {
        None
    }
}

/// The claim in `NodeClaim.karpenter.sh "<name>" is invalid`, for a line that has lost its fields.
pub fn refused_claim(error: &str) -> Option<&str> {
    let (name, rest) = error.split_once("NodeClaim.karpenter.sh \"")?.1.split_once('"')?;
    rest.starts_with(" is invalid").then_some(name)
}

fn command_failed(fields: &Fields) -> Fact {
    let command = command::from_fields(fields);
    Fact::CommandFailed { id: command.id, candidates: command.candidates }
}

fn interruption(fields: &Fields) -> Interruption {
    match fields.message_kind.as_deref().unwrap_or_default() {
        "spot_interrupted" | "SpotInterruptionKind" => Interruption::Spot,
        "scheduled_change" | "event_status" | "ScheduledChangeKind" => {
            Interruption::ScheduledChange
        }
        "instance_stopped" | "instance_terminated" | "state_change" | "StateChangeKind" => {
            Interruption::StateChange
        }
        "instance_status" | "system_status" => Interruption::StatusCheck,
        _ => Interruption::Other,
    }
}

/// Up to v1.2 a missing Node or instance is an empty field; since then the field is left out.
fn claim_released(fields: &Fields) -> Fact {
    let names_blanked = fields.claim.as_deref() == Some("");
    let leaves_out_empty = !fields.partial
        && fields.controller_kind.is_some()
        && fields.controller() == Some("nodeclaim.lifecycle");
    let has = |field: Option<&str>| match field {
        Some("") | None if names_blanked => None,
        Some(value) => Some(!value.is_empty()),
        None => leaves_out_empty.then_some(false),
    };
    let registered = has(fields.node.as_deref());
    let launched = match registered {
        Some(true) => Some(true),
        _ => has(fields.provider_id.as_deref()),
    };
    Fact::ClaimReleased { launched, registered }
}

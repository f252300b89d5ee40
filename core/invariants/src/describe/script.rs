//! What the scenario did, in words.

use plumbline_history::*;

use super::{in_parens, notice};

pub fn step(step: &Script) -> String {
    let text = match step {
        Script::Step(text) => text.clone(),
        Script::Act(action) => act(action),
        Script::Delete { name, .. } => format!("delete {name}"),
        Script::Backdate { name, by, .. } => {
            format!("back-date {name} by {}", format_duration(*by))
        }
        Script::ExpectExercised { invariant } => format!("expects to exercise {invariant}"),
        Script::ExpectFailure { invariant, .. } => format!("expects {invariant} to fail"),
        Script::Check { what, met: true, .. } => format!("checked that {what}"),
        Script::Check { what, seen, .. } => {
            format!("expected that {what}{}", in_parens(Some(seen)))
        }
        Script::Settled => "the cluster has had time to settle".into(),
        Script::End(Ending::Completed) => "completed".into(),
        Script::End(Ending::GaveUp { waiting_for }) => format!("gave up waiting for {waiting_for}"),
        Script::End(Ending::Interrupted) => "interrupted".into(),
        Script::End(Ending::Error { message }) => format!("error: {message}"),
    };
    format!("scenario: {text}")
}

fn act(action: &Action) -> String {
    match action {
        Action::ReclaimSpot(id) => format!("reclaim spot instance {id}"),
        Action::StopInstance(id) => format!("stop {id}"),
        Action::TerminateInstance(id) => format!("terminate {id}"),
        Action::SendNotice(it) => format!("send {}", notice(it)),
        Action::LaunchStray { pool, .. } => format!("launch a stray instance tagged for {pool}"),
        Action::FailStatusCheck { instance, .. } => format!("fail the status check of {instance}"),
        Action::PublishImage => "publish a newer image".into(),
        Action::ReportCondition { node, condition, status, .. } => {
            format!("report {condition}={status:?} on {node}")
        }
        Action::ShiftAwayFrom(Some(zone)) => format!("shift away from {zone}"),
        Action::ShiftAwayFrom(None) => "end the zonal shift".into(),
        Action::KillController => "kill the controller".into(),
        Action::StartController => "start the controller".into(),
        Action::UpgradeController => "upgrade the controller".into(),
    }
}

pub fn fault_event(event: &FaultEvent) -> String {
    match event {
        FaultEvent::Injected { id, injection } => {
            format!("fault {}: {}", id.0, fault(&injection.fault))
        }
        FaultEvent::Struck { id, target } => format!("fault {} struck {target}", id.0),
        FaultEvent::Healed { id } => format!("fault {} healed", id.0),
    }
}

fn fault(fault: &Fault) -> String {
    match fault {
        Fault::Boot(Boot::Delayed(by)) => format!("boots take {} longer", format_duration(*by)),
        Fault::Boot(Boot::NeverJoins) => "instances never join".into(),
        Fault::Boot(Boot::ReadyAfter(after)) => {
            format!("Nodes turn Ready after {}", format_duration(*after))
        }
        Fault::Boot(Boot::NotReady) => "Nodes stay not Ready".into(),
        Fault::Boot(Boot::WithoutUnregisteredTaint) => "Nodes lack the unregistered taint".into(),
        Fault::Boot(Boot::Dies) => "instances die at boot".into(),
        Fault::CloudCall { action, effect, .. } => format!("{action} {}", fault_effect(effect)),
        Fault::ApiRequest { verb, resource, effect } => {
            format!("{} {resource} {}", format!("{verb:?}").to_lowercase(), fault_effect(effect))
        }
        Fault::NoCapacity { .. } => "no capacity".into(),
        Fault::PartialFleet { launched } => format!("fleets launch at most {launched}"),
        Fault::StaleReads => "EC2 denies knowing new instances".into(),
        Fault::HangInShutdown => "instances hang in shutdown".into(),
        Fault::Redelivery => "messages are delivered again".into(),
        Fault::Reordering => "messages are reordered".into(),
    }
}

fn fault_effect(effect: &FaultEffect) -> String {
    match effect {
        FaultEffect::Refuse { status, code } => format!("is refused with {status} {code}"),
        FaultEffect::Delay(by) => format!("is delayed by {}", format_duration(*by)),
        FaultEffect::HoldRequest => "is held".into(),
        FaultEffect::HoldReply => "has its reply held".into(),
        FaultEffect::LoseReply => "loses its reply".into(),
    }
}

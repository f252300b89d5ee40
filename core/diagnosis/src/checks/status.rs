//! What Karpenter and EC2 report by themselves.

use plumbline_history::{Conditions, InstanceState, Status};

use super::{Notes, keys, undecidable};
use crate::{Confidence::Confirmed, Fact, Facts};

/// The reason that EC2 gives when Karpenter, or anybody else, asks it to end an instance.
const ON_REQUEST: &str = "Client.UserInitiatedShutdown";

pub fn class(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    if facts.launch.is_some() {
        return notes.skip();
    }
    let conditions = &facts.class.as_ref()?.status.conditions;
    let mut failing: Vec<_> = conditions.iter().filter(|it| it.status == Status::False).collect();
    // `Ready` only repeats the others, where there are any.
    if failing.len() > 1 {
        failing.retain(|it| it.kind != Conditions::READY);
    }
    let is_ready =
        conditions.iter().any(|it| it.kind == Conditions::READY && it.status == Status::True);
    if failing.is_empty() && !is_ready {
        return undecidable("Karpenter has not yet said whether the class is ready");
    }
    for condition in failing {
        notes.found(
            Confirmed,
            format!("Karpenter reports {}=False: {}", condition.kind, condition.message),
            "Correct the class, or what it selects; Karpenter launches nothing from it until then.",
        );
    }
    Ok(())
}

pub fn instance(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let Some(instance) = facts.instance() else { return notes.skip() };
    let instance = instance.as_ref()?;
    let reason = instance.state_reason.as_deref().unwrap_or("no reason given");
    let report = format!("the instance is {} ({reason})", instance.state.name());
    match instance.state {
        InstanceState::Running => {}
        InstanceState::Pending => return undecidable("the instance is still pending"),
        _ if keys::is_blamed_by(reason) => return notes.skip(),
        state if state.is_terminating() && reason == ON_REQUEST => return notes.skip(),
        _ => notes.found(
            Confirmed,
            report,
            "Look the reason up in EC2's list of state reasons, and in CloudTrail if it starts \
             with `Client`. Karpenter launches another instance.",
        ),
    }
    Ok(())
}

pub fn registration(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let (Some(claim), Some(_)) = (&facts.claim, &facts.launch) else { return notes.skip() };
    let registered = claim.conditions.get(Conditions::REGISTERED);
    let fix = match registered.map(|it| it.reason.as_str()) {
        Some("UnregisteredTaintNotFound") => {
            "Have the user data register the Node with the taint karpenter.sh/unregistered:NoExecute."
        }
        Some("MultipleNodesFound") => "Delete the extra Node that has this instance's provider id.",
        _ => return Ok(()),
    };
    let message = registered.map_or("", |it| &it.message);
    notes.found(Confirmed, format!("the claim is not registered: {message}"), fix);
    Ok(())
}

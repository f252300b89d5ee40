use crate::prelude::*;

pub const CONDITIONS_IN_ORDER: Invariant = Invariant {
    name: "conditions-in-order",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim is Initialized only if it is Registered, and Registered only if it is \
                Launched.",
    exceptions: &["Several conditions may turn True in one write."],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/controller.go#L167-L176");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(it, findings));
}

fn check_node(timeline: &NodeTimeline, findings: &mut Findings) {
    let name = timeline.name();
    let out_of_order =
        timeline.claim.states.iter().find_map(|claim| Some((*claim, skipped_step(claim)?)));
    if let Some((claim, (later, earlier, reason))) = out_of_order {
        let message = format!("{name} is {later} but not {earlier}{}.", in_parens(Some(reason)));
        let untainted = reason == "UnregisteredTaintNotFound";
        findings.violated(
            timeline.note(message).cite(claim).known_bug(&UNTAINTED_NODE_NOT_REGISTERED, untainted),
        );
    } else if let Some(claim) =
        timeline.claim.find(|it| is_complete(it) && it.conditions.is_true(Conditions::REGISTERED))
    {
        findings.held(timeline.note(format!("The conditions of {name} are in order.")).cite(claim));
    }
}

/// The step that is True, the one before it that is not, and the reason of that one.
fn skipped_step<'h>(claim: &Seen<'h, Claim>) -> Option<(&'static str, &'static str, &'h str)> {
    let conditions = &claim.value.conditions;
    let steps = [
        (Conditions::INITIALIZED, Conditions::REGISTERED),
        (Conditions::REGISTERED, Conditions::LAUNCHED),
    ];
    let mut skipped = steps
        .into_iter()
        .filter(|(later, earlier)| conditions.is_true(later) && !conditions.is_true(earlier));
    skipped.find_map(|(later, earlier)| match conditions.get(earlier) {
        Some(condition) => Some((later, earlier, condition.reason.as_str())),
        None => is_complete(claim).then_some((later, earlier, "")),
    })
}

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

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check)];

fn check(_: &Case, life: &Life, notes: &mut Notes) {
    let name = life.name();
    let disorder = life.claim.states.iter().find_map(|claim| Some((*claim, skipped_step(claim)?)));
    if let Some((claim, (later, earlier, reason))) = disorder {
        let message = format!("{name} is {later} but not {earlier}{}.", aside(Some(reason)));
        let untainted = reason == "UnregisteredTaintNotFound";
        notes.violated(
            Note::on(life, message).cite(claim).like(&UNTAINTED_NODE_NOT_REGISTERED, untainted),
        );
    } else if let Some(claim) =
        life.claim.find(|it| is_whole(it) && it.conditions.is_true(Conditions::REGISTERED))
    {
        notes.held(Note::on(life, format!("The conditions of {name} are in order.")).cite(claim));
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
        None => is_whole(claim).then_some((later, earlier, "")),
    })
}

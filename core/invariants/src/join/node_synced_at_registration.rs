use crate::prelude::*;

pub const NODE_SYNCED_AT_REGISTRATION: Invariant = Invariant {
    name: "node-synced-at-registration",
    topic: super::TOPIC,
    kind: Promise,
    statement: "By the time a claim is Registered, its Node has the finalizer, the claim as its \
                owner and the registered label, and has lost the unregistered taint.",
    exceptions: &["The Node may be edited afterwards."],
    since: None,
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims, Source::Nodes], check)];

fn check(_: &Case, life: &Life, notes: &mut Notes) {
    let Some(registered) = life.claim.turned(|it| it.conditions.is_true(Conditions::REGISTERED))
    else {
        return;
    };
    let (name, window) = (life.name(), Span::around(registered.at));
    let states = life.node.during(Span::new(Timestamp::MIN, window.to));
    if let Some(synced) = states.iter().find(|node| flaw(node, name).is_none()) {
        let message = format!("{} was synced when {name} registered.", life.node_name());
        notes.held(Note::on(life, message).cite(*synced).cite(registered));
    } else {
        let node = states.last().copied();
        let flaw = node.and_then(|node| flaw(&node, name)).unwrap_or("did not exist");
        let note = Note::on(life, format!("{name} is Registered, but its Node {flaw}."));
        notes.violated_unless_missed(window, &[Source::Nodes], note.cite(node).cite(registered));
    }
}

fn flaw(node: &Node, claim: &str) -> Option<&'static str> {
    let flaws = [
        (!node.meta.has_termination_finalizer(), "lacks the termination finalizer"),
        (!node.meta.owners.iter().any(|owner| owner.name == claim), "is not owned by it"),
        (node.meta.label(keys::REGISTERED) != Some("true"), "lacks the registered label"),
        (node.has_taint(keys::UNREGISTERED_TAINT), "still has the unregistered taint"),
    ];
    flaws.into_iter().find_map(|(flawed, flaw)| flawed.then_some(flaw))
}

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

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/registration.go#L59-L133");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(registered) =
        timeline.claim.turned(|it| it.conditions.is_true(Conditions::REGISTERED))
    else {
        return;
    };
    let (name, window) = (timeline.name(), Span::around(registered.at));
    let states = timeline.node.during(Span::new(Timestamp::MIN, window.to));
    let synced = states.iter().find(|node| problem(node, name).is_none()).copied();
    let order = synced.map_or(Order::After, |it| history.order(it.moment(), registered.moment()));
    if order == Order::Before {
        let message = format!("{} was synced when {name} registered.", timeline.node_name());
        return findings.held(timeline.note(message).cite(synced).cite(registered));
    }
    let node =
        states.iter().rfind(|it| synced.is_none_or(|synced| it.record < synced.record)).copied();
    let problem = node.and_then(|node| problem(&node, name)).unwrap_or("did not exist");
    let note = timeline.note(format!("{name} is Registered, but its Node {problem}."));
    findings.out_of_order(order, window, &[Source::Nodes], note.cite(node).cite(registered));
}

fn problem(node: &Node, claim: &str) -> Option<&'static str> {
    let problems = [
        (!node.meta.has_termination_finalizer(), "lacks the termination finalizer"),
        (!node.meta.owners.iter().any(|owner| owner.name == claim), "is not owned by it"),
        (node.meta.label(keys::REGISTERED) != Some("true"), "lacks the registered label"),
        (node.has_taint(keys::UNREGISTERED_TAINT), "still has the unregistered taint"),
    ];
    problems.into_iter().find_map(|(applies, problem)| applies.then_some(problem))
}

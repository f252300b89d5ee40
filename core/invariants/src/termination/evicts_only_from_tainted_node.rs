use crate::prelude::*;

pub const EVICTS_ONLY_FROM_TAINTED_NODE: Invariant = Invariant {
    name: "evicts-only-from-tainted-node",
    topic: super::TOPIC,
    kind: Promise,
    statement: "The controller evicts or deletes a pod only from a Node that is deleting and \
                tainted.",
    exceptions: &["The kubelet, the taint manager and others remove pods too."],
    since: Some(Version::new(0, 32, 0)),
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::WithPods(&[Source::Nodes, Source::Pods], check)];

fn check(case: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    let removals = pods.iter().filter_map(|pod| {
        let deleted = pod.deletes().find(|write| write.succeeded()).map(|write| write.moment());
        Some((pod.eviction(case).into_iter().chain(deleted).min()?, pod.name()))
    });
    let Some((removal, pod)) = removals.min().filter(|_| life.node.first().is_some()) else {
        return;
    };
    let (node, window) = (life.node_name(), Span::around(removal.at));
    if let Some(draining) = life.reached(Milestone::Draining).filter(|it| it.at <= window.to) {
        let message = format!("{node} was deleting and tainted before {pod} was removed.");
        notes.held(Note::on(life, message).cite(draining).cite(removal));
    } else if case.covers(&[Source::ApiWrites]) {
        let state = life.node.at(removal.at);
        let was_deleting = state.is_some_and(|node| node.meta.deleting.is_some());
        let flaw = if was_deleting { "had no taint" } else { "was not deleting" };
        let note = Note::on(life, format!("{pod} was removed while {node} {flaw}.")).naming(pod);
        notes.violated_unless_missed(window, &[Source::Nodes], note.cite(state).cite(removal));
    }
}

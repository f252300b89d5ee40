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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L31-L33");

const SOURCES: &[Source] = &[Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let removals = timeline.pods.iter().filter_map(|pod| {
        let deleted = pod.deletes().find(|write| write.succeeded()).map(|write| write.moment());
        Some((pod.eviction(history).into_iter().chain(deleted).min()?, pod.name()))
    });
    let Some((removal, pod)) = removals.min().filter(|_| timeline.node.first().is_some()) else {
        return;
    };
    let (node, window) = (timeline.node_name(), Span::around(removal.at));
    if let Some(draining) = timeline.reached(Milestone::Draining).filter(|it| it.at <= window.to) {
        let message = format!("{node} was deleting and tainted before {pod} was removed.");
        findings.held(timeline.note(message).cite(draining).cite(removal));
    } else if history.covers(&[Source::ApiWrites]) {
        let state = timeline.node.at(removal.at);
        let was_deleting = state.is_some_and(|node| node.meta.deleting.is_some());
        let problem = if was_deleting { "had no taint" } else { "was not deleting" };
        let note = timeline.note(format!("{pod} was removed while {node} {problem}.")).naming(pod);
        findings.violated_unless_missed(window, &[Source::Nodes], note.cite(state).cite(removal));
    }
}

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
        let deleted = pod.deletes().find(|write| write.succeeded()).map(sent);
        Some((pod.eviction(history).into_iter().chain(deleted).min()?, pod))
    });
    let first = removals.min_by_key(|(removal, _)| *removal);
    let Some((removal, pod)) = first.filter(|_| timeline.node.first().is_some()) else { return };
    let (node, name) = (timeline.node_name(), pod.name());
    let draining = timeline.reached(Milestone::Draining);
    let order = draining.map_or(Order::After, |it| history.order(it, pod.effect_of(removal)));
    if order == Order::Before {
        let message = format!("{node} was deleting and tainted before {name} was removed.");
        return findings.held(timeline.note(message).cite(draining).cite(removal));
    }
    let state = timeline.node.at(removal.at);
    let was_deleting = state.is_some_and(|node| node.meta.deleting.is_some());
    let problem = if was_deleting { "had no taint" } else { "was not deleting" };
    let note = timeline.note(format!("{name} was removed while {node} {problem}.")).naming(name);
    let note = note.cite(state).cite(removal);
    match history.covers(&[Source::ApiWrites]) {
        true => findings.out_of_order(order, Span::around(removal.at), &[Source::Nodes], note),
        false => findings.not_shown(note, "Nothing shows who evicted it."),
    }
}

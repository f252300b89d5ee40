use super::{DENIED, removal, survivor};
use crate::prelude::*;

pub const RELEASED_IN_ORDER: Invariant = Invariant {
    name: "released-in-order",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A registered claim outlives its Node, and the Node outlives its instance.",
    exceptions: &[
        "Someone else may strip a finalizer, and a delete may cross its addition.",
        "EC2 may wrongly deny knowing the instance.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/controller.go#L209-L263");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    if !timeline.was_deleted_once_registered() || timeline.node.first().is_none() {
        return;
    }
    let (name, node, instance) = (timeline.name(), timeline.node_name(), timeline.instance_name());
    let released = removal::node_release(history, timeline);
    if let Some(left) = released.and_then(|released| survivor(history, timeline, released)) {
        let message =
            format!("{node} is gone, but {instance} was still {}.", left.state.state.name());
        let note = timeline.note(message).cite(timeline.node.gone).cite(left.state);
        return match removal::node_excuse(history, timeline)
            .or(history.not_found_error(timeline).map(|_| DENIED))
        {
            Some(excuse) => findings.not_shown(note, excuse),
            None => findings.out_of_order(left.order, left.window, &[Source::Instances], note),
        };
    }
    let Some(gone) = timeline.claim.gone else { return };
    let note = |message| timeline.note(message).cite(gone);
    let order = timeline.node.gone.map_or(Order::After, |node| history.order(node, gone));
    if order == Order::Before {
        let note = note(format!("{node} went before {name}.")).cite(timeline.node.gone);
        return findings.held(note.cite(timeline.reached(Milestone::InstanceTerminated)));
    }
    let note = note(format!("{name} is gone, but {node} was still there."))
        .cite(timeline.node.at(gone.at))
        .doubted_in_a_watch(BY_HAND);
    match removal::claim_excuse(history, timeline) {
        Some(excuse) => findings.not_shown(note, excuse),
        None => findings.out_of_order(order, Span::around(gone.at), &[Source::Nodes], note),
    }
}

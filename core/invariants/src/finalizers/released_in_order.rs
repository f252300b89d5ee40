use super::{outlives, stripped_claim, stripped_node};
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
    let applies = timeline.was_deleted_once_registered() && timeline.node.first().is_some();
    if !applies || stripped_claim(history, timeline) || stripped_node(history, timeline) {
        return;
    }
    let (name, node, instance) = (timeline.name(), timeline.node_name(), timeline.instance_name());
    let still_running = timeline.node.gone.and_then(|gone| outlives(history, timeline, gone));
    if let Some((window, state)) =
        still_running.filter(|_| history.not_found_error(timeline).is_none())
    {
        let message = format!("{node} is gone, but {instance} was still {}.", state.state.name());
        let note = timeline.note(message).cite(timeline.node.gone).cite(state);
        findings.violated_unless_missed(window, &[Source::Instances], note);
    } else if let Some(gone) = timeline.claim.gone {
        let window = Span::around(gone.at);
        let note = |message| timeline.note(message).cite(gone);
        if timeline.node.gone.is_some_and(|node| node.at <= window.to) {
            let ended = timeline.reached(Milestone::InstanceTerminated);
            findings.held(
                note(format!("{node} went before {name}.")).cite(ended).cite(timeline.node.gone),
            );
        } else {
            let note = note(format!("{name} is gone, but {node} was still there."));
            let note = note.cite(timeline.node.at(gone.at));
            findings.violated_unless_missed(window, &[Source::Nodes], note);
        }
    }
}

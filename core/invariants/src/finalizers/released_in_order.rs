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

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims, Source::Nodes], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let is_bound_by_it = life.was_deleted_once_registered() && life.node.first().is_some();
    if !is_bound_by_it || stripped_claim(case, life) || stripped_node(case, life) {
        return;
    }
    let (name, node, instance) = (life.name(), life.node_name(), life.instance_name());
    let survivor = life.node.gone.and_then(|gone| outlives(case, life, gone));
    if let Some((window, state)) = survivor.filter(|_| case.denial_of(life).is_none()) {
        let message = format!("{node} is gone, but {instance} was still {}.", state.state.name());
        let note = Note::on(life, message).cite(life.node.gone).cite(state);
        notes.violated_unless_missed(window, &[Source::Instances], note);
    } else if let Some(gone) = life.claim.gone {
        let window = Span::around(gone.at);
        let note = |message| Note::on(life, message).cite(gone);
        if life.node.gone.is_some_and(|node| node.at <= window.to) {
            let ended = life.reached(Milestone::InstanceTerminated);
            notes
                .held(note(format!("{node} went before {name}.")).cite(ended).cite(life.node.gone));
        } else {
            let note = note(format!("{name} is gone, but {node} was still there."));
            notes.violated_unless_missed(
                window,
                &[Source::Nodes],
                note.cite(life.node.at(gone.at)),
            );
        }
    }
}

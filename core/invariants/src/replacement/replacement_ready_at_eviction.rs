use crate::prelude::*;

pub const REPLACEMENT_READY_AT_EVICTION: Invariant = Invariant {
    name: "replacement-ready-at-eviction",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "When the first pod is evicted from a replaced node, the Node of each replacement \
                is Ready.",
    exceptions: &["Karpenter looks only once, so a failure is no defect of the controller."],
    since: None,
    needs: &[],
};

pub const CHECKS: &[Check] =
    &[Check::WithPods(&[Source::Claims, Source::Nodes, Source::Pods], check)];

fn check(case: &Case, old: &Life, pods: &[Tenant], notes: &mut Notes) {
    let (Some((Cause::Command, _)), Some(command)) =
        (case.cause_of(old), case.commands_of(old).last())
    else {
        return;
    };
    let evictions = pods.iter().filter_map(|pod| Some((pod.eviction(case)?, pod.name())));
    let Some((eviction, pod)) = evictions.filter(|(it, _)| it.at >= command.start.at).min() else {
        return;
    };
    let window = Span::new(eviction.at, eviction.at.plus(SKEW));
    let (ready, unready): (Vec<_>, Vec<_>) =
        case.replacements(command).partition(|new| new.node.ever(window, Node::is_ready));
    let note = |new: &Life, state| {
        let (new_node, old_node) = (new.node_name(), old.node_name());
        let note = Note::on(
            old,
            format!("{new_node} was {state} when {pod} was evicted from {old_node}."),
        );
        note.about(new).naming(pod).cite(new.node.at(eviction.at)).cite(eviction)
    };
    match (unready.first(), ready.first()) {
        (Some(new), _) if !command.shares_replacements || ready.len() < command.owed => {
            notes.violated_unless_missed(window, &[Source::Nodes], note(new, "not Ready"));
        }
        (_, Some(new)) => notes.held(note(new, "Ready")),
        _ => {}
    }
}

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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L24-L26");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, old: &NodeTimeline, findings: &mut Findings) {
    let (Some((Cause::Command, _)), Some(command)) = (old.cause, history.commands_of(old).last())
    else {
        return;
    };
    let evictions = old.pods.iter().filter_map(|pod| Some((pod.eviction(history)?, pod.name())));
    // In a real cluster others evict pods too, and Karpenter only once the deletion has begun.
    let deleted = old.when(Milestone::Deleting).filter(|_| history.is_watch());
    let from = deleted.unwrap_or(command.start.at);
    let Some((eviction, pod)) = evictions.filter(|(it, _)| it.at >= from).min() else {
        return;
    };
    let window = Span::new(eviction.at, eviction.at.plus(SKEW));
    let (ready, unready): (Vec<_>, Vec<_>) =
        history.replacements(command).partition(|new| new.node.ever(window, Node::is_ready));
    let note = |new: &NodeTimeline, state| {
        let (new_node, old_node) = (new.node_name(), old.node_name());
        let note =
            old.note(format!("{new_node} was {state} when {pod} was evicted from {old_node}."));
        note.about(new).naming(pod).cite(new.node.at(eviction.at)).cite(eviction)
    };
    match (unready.first(), ready.first()) {
        (Some(new), _) if !command.shares_replacements || ready.len() < command.required => {
            findings.violated_unless_missed(window, &[Source::Nodes], note(new, "not Ready"));
        }
        (Some(new), _) => {
            findings.not_shown(note(new, "not Ready"), "It may be another command's.")
        }
        (None, Some(first)) => {
            match ready.iter().find(|new| !new.node.at(eviction.at).is_some_and(|it| it.is_ready()))
            {
                Some(new) => findings.too_close(note(new, "not Ready")),
                None => findings.held(note(first, "Ready")),
            }
        }
        (None, None) => {}
    }
}

use crate::prelude::*;

pub const TAINT_KEPT_WHILE_DELETING: Invariant = Invariant {
    name: "taint-kept-while-deleting",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A tainted Node keeps its taint once its claim is deleting.",
    exceptions: &["A command may be abandoned at the very moment of a forceful delete."],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("disruption/controller.go#L147-L158");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(deleted) = timeline.claim_deleted() else { return };
    if timeline.tainted().interrupt(Span::until(deleted.at, None)).is_none() {
        return;
    }
    let (name, node) = (timeline.name(), timeline.node_name());
    let is_tainted = |node: &Node| node.has_taint(keys::DISRUPTED_TAINT);
    let losses = timeline
        .node
        .transitions()
        .filter(|(before, it)| before.is_some_and(is_tainted) && !is_tainted(it));
    let Some((_, lost)) =
        losses.filter(|(_, it)| history.order(deleted, it.moment()) == Order::Before).last()
    else {
        let message = format!("{node} kept its taint while {name} was deleting.");
        return findings.held(timeline.note(message).cite(deleted).cite(timeline.node.last()));
    };
    let age = between(deleted.at, lost.at.max(deleted.at));
    let note =
        timeline.note(format!("{node} lost its taint {age} after the deletion of {name} began."));
    let note = note.cite(deleted).cite(lost).known_bug(&DELETING_NODE_UNTAINTED, true);
    let note = note.doubted_in_a_watch(BY_HAND);
    match deleted.at < history.as_read_at(lost.at).from {
        true => {
            findings.violated_unless_missed(Span::new(deleted.at, lost.at), &[Source::Nodes], note)
        }
        false => findings.not_shown(note, "The controller may not have seen the deletion yet."),
    }
}

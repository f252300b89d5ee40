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
    let Some(end) = timeline.tainted().interrupt(Span::until(deleted.at, None)) else { return };
    let (name, node) = (timeline.name(), timeline.node_name());
    match timeline.node.at(end).filter(|node| !node.has_taint(keys::DISRUPTED_TAINT)) {
        Some(untainted) if deleted.at < history.as_read_at(untainted.at).from => {
            let age = between(deleted.at, untainted.at);
            let note = timeline
                .note(format!("{node} lost its taint {age} after the deletion of {name} began."));
            let note = note.cite(deleted).cite(untainted).known_bug(&DELETING_NODE_UNTAINTED, true);
            let window = Span::new(deleted.at, untainted.at);
            findings.violated_unless_missed(window, &[Source::Nodes], note);
        }
        Some(_) => {}
        None => {
            let message = format!("{node} kept its taint while {name} was deleting.");
            findings.held(timeline.note(message).cite(deleted).cite(timeline.node.last()));
        }
    }
}

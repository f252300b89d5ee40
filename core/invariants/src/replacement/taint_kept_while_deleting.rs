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

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims, Source::Nodes], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(deleted) = life.claim_deleted() else { return };
    let Some(end) = life.tainted().interrupt(Span::until(deleted.at, None)) else { return };
    let (name, node) = (life.name(), life.node_name());
    match life.node.at(end).filter(|node| !node.has_taint(keys::DISRUPTED_TAINT)) {
        Some(bare) if deleted.at < case.as_read_at(bare.at).from => {
            let age = between(deleted.at, bare.at);
            let note = Note::on(
                life,
                format!("{node} lost its taint {age} after the deletion of {name} began."),
            );
            let note = note.cite(deleted).cite(bare).like(&DOOMED_NODE_UNTAINTED, true);
            notes.violated_unless_missed(Span::new(deleted.at, bare.at), &[Source::Nodes], note);
        }
        Some(_) => {}
        None => {
            let message = format!("{node} kept its taint while {name} was deleting.");
            notes.held(Note::on(life, message).cite(deleted).cite(life.node.last()));
        }
    }
}

use crate::prelude::*;

pub const DELETION_HAS_CAUSE: Invariant = Invariant {
    name: "deletion-has-cause",
    topic: super::TOPIC,
    kind: Promise,
    statement: "The controller deletes a claim only on request, for a command, or for an \
                interruption, expiry, a timeout, a refused launch, a lost instance, a repair or \
                a smaller static pool.",
    exceptions: &["Only a live run shows every cause, so logs and dumps are not judged."],
    since: None,
    needs: &[],
};

const SOURCES: &[Source] =
    &[Source::Claims, Source::Nodes, Source::Pools, Source::Instances, Source::Log];

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims, Source::Nodes], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(deleted) = life.claim_deleted() else { return };
    let name = life.name();
    let note = |message| Note::on(life, message).cite(deleted);
    if let Some((cause, sign)) = case.cause_of(life) {
        notes.held(note(format!("{name} was deleted {cause}.")).cite(sign));
        return;
    }
    let request = life.writes_to("nodeclaims").find(|write| write.verb == Verb::Delete);
    let was_unlaunched = life.bound().is_none_or(|bound| bound.record > deleted.record);
    let note = note(format!("{name} was deleted for no cause that the history shows."));
    let note = note
        .cite(life.claim.first())
        .cite(request)
        .like(&EMPTY_PROVIDER_ID_MATCHES, was_unlaunched);
    if case.covers(&[Source::ApiWrites]) {
        notes.violated_unless_missed(Span::around(deleted.at), SOURCES, note);
    } else {
        notes.inconclusive(note.adding("The API server's audit log tells who deleted it."));
    }
}

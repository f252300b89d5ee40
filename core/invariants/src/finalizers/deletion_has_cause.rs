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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L9-L12");

const SOURCES: &[Source] =
    &[Source::Claims, Source::Nodes, Source::Pools, Source::Instances, Source::Log];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let timelines = history.timelines_with(&[Source::Claims, Source::Nodes]);
    timelines.for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(deleted) = timeline.claim_deleted() else { return };
    if history.predates_watch(deleted) {
        return;
    }
    let name = timeline.name();
    let note = |message| timeline.note(message).cite(deleted);
    if let Some((cause, evidence)) = history.proved_cause(timeline) {
        return findings.held(note(format!("{name} was deleted {cause}.")).cite(evidence));
    }
    if let Some((cause, evidence)) = timeline.cause {
        let note = note(format!("{name} may have been deleted {cause}.")).cite(evidence);
        return findings.not_shown(note, "The records allow that, and do not prove it.");
    }
    let request = timeline.writes_to("nodeclaims").find(|write| write.verb == Verb::Delete);
    let was_unlaunched = timeline.launched().is_none_or(|bound| bound.record > deleted.record);
    let note = note(format!("{name} was deleted for no cause that the history shows."));
    let note = note
        .cite(timeline.claim.first())
        .cite(request)
        .known_bug(&EMPTY_PROVIDER_ID_MATCHES, was_unlaunched);
    if history.covers(&[Source::ApiWrites]) {
        findings.violated_unless_missed(Span::around(deleted.at), SOURCES, note);
    } else if let Some(excuse) = unseen_cause(history, timeline, deleted) {
        findings.not_shown(note, excuse);
    } else {
        findings.inconclusive(note.adding("The API server's audit log tells who deleted it."));
    }
}

/// What a watch shows of a cause that it could not see.
fn unseen_cause(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    deleted: Moment,
) -> Option<&'static str> {
    let first = timeline.node.first().filter(|_| history.is_watch())?;
    let node_deleted = timeline.node.find(|node| node.meta.deleting.is_some());
    if timeline.tainted().cover(Span::new(first.at, deleted.at)) {
        Some("A command had picked it before the records begin.")
    } else if node_deleted.is_some_and(|node| node.record < deleted.record) {
        Some("Its Node was deleted first, as by `kubectl delete node`.")
    } else {
        None
    }
}

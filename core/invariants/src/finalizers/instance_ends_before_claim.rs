use super::{outlives, stripped_claim};
use crate::prelude::*;

pub const INSTANCE_ENDS_BEFORE_CLAIM: Invariant = Invariant {
    name: "instance-ends-before-claim",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim goes only once its instance is terminated, also if it was deleted during \
                the launch.",
    exceptions: &[
        "Someone else may strip the finalizer, and a delete may cross its addition.",
        "EC2 may wrongly deny knowing the instance.",
        "A launch leaves a stray if its reply is lost, a restart forgets it, or a fault keeps it \
         from being written to the claim.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[Source::Instances],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/controller.go#L233-L263");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
    check_orphans(history, findings);
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(gone) = timeline.reached(Milestone::ClaimGone) else { return };
    if timeline.instance.first().is_none()
        || stripped_claim(history, timeline)
        || history.not_found_error(timeline).is_some()
    {
        return;
    }
    let (name, instance) = (timeline.name(), timeline.instance_name());
    if let Some((window, state)) = outlives(history, timeline, gone) {
        let message = format!("{name} is gone, but {instance} was still {}.", state.state.name());
        let note = timeline.note(message).cite(gone).cite(state);
        findings.violated_unless_missed(window, &[Source::Instances], note);
    } else if let Some(ended) = timeline.reached(Milestone::InstanceTerminated) {
        let note = timeline.note(format!("{instance} was terminated before {name} went."));
        findings.held(note.cite(ended).cite(gone));
    }
}

fn check_orphans(history: &IndexedHistory, findings: &mut Findings) {
    for (window, note) in orphans(history).filter_map(|orphan| abandoned_launch(history, &orphan)) {
        findings.violated_unless_missed(window, &[Source::Claims, Source::Instances], note);
    }
}

/// A claim went without ever naming an instance, and one launched meanwhile lived on.
fn abandoned_launch(history: &IndexedHistory, orphan: &Orphan) -> Option<(Span, Note)> {
    let unbound = orphan.owners.iter().filter(|owner| owner.launched().is_none());
    let (gone, owner) =
        unbound.filter_map(|owner| Some((owner.claim.gone?, *owner))).max_by_key(|it| it.0)?;
    let meanwhile = Span::new(orphan.launch.sent, gone.at.max(orphan.launch.at));
    let could_not_store_it = owner.writes.iter().any(|it| it.injected && meanwhile.contains(it.at));
    if could_not_store_it
        || stripped_claim(history, owner)
        || history.may_have_missed_a_launch(meanwhile)
    {
        return None;
    }
    let (window, state) = outlives(history, orphan.timeline, gone)?;
    let (name, instance) = (owner.name(), orphan.timeline.instance_name());
    let note = owner.note(format!("{name} went during its launch, and left {instance} behind."));
    let note = note.about(orphan.timeline).known_bug(&FINALIZED_DURING_LAUNCH, true);
    let window = Span::new(window.from, window.to.max(orphan.launch.sent.plus(SKEW)));
    Some((window, note.cite(orphan.launch).cite(owner.claim_deleted()).cite(gone).cite(state)))
}

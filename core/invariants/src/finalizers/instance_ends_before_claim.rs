use super::{DENIED, removal, survivor};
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
    for orphan in orphans(history) {
        check_orphan(history, &orphan, findings);
    }
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(released) = removal::claim_release(history, timeline) else { return };
    let gone = timeline.reached(Milestone::ClaimGone);
    let (name, instance) = (timeline.name(), timeline.instance_name());
    if let Some(left) = survivor(history, timeline, released) {
        let message =
            format!("{name} is gone, but {instance} was still {}.", left.state.state.name());
        let note = timeline.note(message).cite(gone).cite(left.state);
        match removal::claim_excuse(history, timeline)
            .or(history.not_found_error(timeline).map(|_| DENIED))
        {
            Some(excuse) => findings.not_shown(note, excuse),
            None => findings.out_of_order(left.order, left.window, &[Source::Instances], note),
        }
    } else if let Some(ended) = timeline.reached(Milestone::InstanceTerminated) {
        let note = timeline.note(format!("{instance} was terminated before {name} went."));
        findings.held(note.cite(ended).cite(gone));
    }
}

/// A claim went without ever naming an instance, and one launched meanwhile lived on.
fn check_orphan(history: &IndexedHistory, orphan: &Orphan, findings: &mut Findings) {
    let unbound = orphan.owners.iter().filter(|owner| owner.launched().is_none());
    let last = unbound.filter_map(|owner| Some((owner.claim.gone?, *owner))).max_by_key(|it| it.0);
    let Some((gone, owner)) = last else { return };
    let Some(left) = survivor(history, orphan.timeline, gone) else { return };
    let (name, instance) = (owner.name(), orphan.timeline.instance_name());
    let note = owner.note(format!("{name} went during its launch, and left {instance} behind."));
    let note = note.about(orphan.timeline).known_bug(&FINALIZED_DURING_LAUNCH, true);
    let note = note.cite(orphan.launch).cite(owner.claim_deleted()).cite(gone).cite(left.state);

    let meanwhile = Span::new(orphan.launch.sent, gone.at.max(orphan.launch.at));
    if owner.writes.iter().any(|it| it.injected && meanwhile.contains(it.at)) {
        findings.not_shown(note, "A fault kept the launch from being written to the claim.");
    } else if history.may_have_missed_a_launch(meanwhile) {
        findings.not_shown(note, "The reply to a launch was lost, or a restart forgot it.");
    } else if let Some(excuse) = removal::claim_excuse(history, owner) {
        findings.not_shown(note, excuse);
    } else {
        let window = Span::new(left.window.from, left.window.to.max(orphan.launch.sent.plus(SKEW)));
        findings.out_of_order(left.order, window, &[Source::Claims, Source::Instances], note);
    }
}

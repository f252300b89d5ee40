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

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check), Check::Whole(check_orphans)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(gone) = life.reached(Milestone::ClaimGone) else { return };
    if life.instance.first().is_none()
        || stripped_claim(case, life)
        || case.denial_of(life).is_some()
    {
        return;
    }
    let (name, instance) = (life.name(), life.instance_name());
    if let Some((window, state)) = outlives(case, life, gone) {
        let message = format!("{name} is gone, but {instance} was still {}.", state.state.name());
        notes.violated_unless_missed(
            window,
            &[Source::Instances],
            Note::on(life, message).cite(gone).cite(state),
        );
    } else if let Some(ended) = life.reached(Milestone::InstanceTerminated) {
        let note = Note::on(life, format!("{instance} was terminated before {name} went."));
        notes.held(note.cite(ended).cite(gone));
    }
}

fn check_orphans(case: &Case, notes: &mut Notes) {
    for (window, note) in orphans(case).filter_map(|orphan| abandoned_launch(case, &orphan)) {
        notes.violated_unless_missed(window, &[Source::Claims, Source::Instances], note);
    }
}

/// A claim went without ever naming an instance, and one launched meanwhile lived on.
fn abandoned_launch(case: &Case, orphan: &Orphan) -> Option<(Span, Note)> {
    let unbound = orphan.owners.iter().filter(|owner| owner.bound().is_none());
    let (gone, owner) =
        unbound.filter_map(|owner| Some((owner.claim.gone?, *owner))).max_by_key(|it| it.0)?;
    let meanwhile = Span::new(orphan.launch.sent, gone.at.max(orphan.launch.at));
    let could_not_store_it = owner.writes.iter().any(|it| it.injected && meanwhile.contains(it.at));
    if could_not_store_it || stripped_claim(case, owner) || case.may_have_missed_a_launch(meanwhile)
    {
        return None;
    }
    let (window, state) = outlives(case, orphan.life, gone)?;
    let (name, instance) = (owner.name(), orphan.life.instance_name());
    let note =
        Note::on(owner, format!("{name} went during its launch, and left {instance} behind."));
    let note = note.about(orphan.life).like(&FINALIZED_DURING_LAUNCH, true);
    let window = Span::new(window.from, window.to.max(orphan.launch.sent.plus(SKEW)));
    Some((window, note.cite(orphan.launch).cite(owner.claim_deleted()).cite(gone).cite(state)))
}

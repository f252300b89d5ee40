use crate::prelude::*;

pub const FINALIZER_BEFORE_LAUNCH: Invariant = Invariant {
    name: "finalizer-before-launch",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim has the termination finalizer before it has an instance.",
    exceptions: &["Someone else may strip the finalizer later."],
    since: None,
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(bound) = life.bound().filter(|claim| is_whole(claim)) else { return };
    let (name, instance) = (life.name(), life.instance_name());
    let guarded = life.claim.find(|claim| claim.meta.has_termination_finalizer());
    if let Some(guarded) = guarded.filter(|guarded| guarded.record <= bound.record) {
        let note = Note::on(life, format!("{name} had its finalizer by its launch."));
        notes.held(note.cite(guarded).cite(bound));
    } else if bound.meta.deleting.is_none() {
        let note = Note::on(life, format!("{name} has {instance} but no termination finalizer."))
            .cite(bound);
        match life.claim.first().filter(|first| case.is_live() && first.record < bound.record) {
            Some(first) => {
                notes.violated_unless_missed(Span::new(first.at, bound.at), &[Source::Claims], note)
            }
            None => notes.inconclusive(note.adding(
                "Someone may have stripped it: see \
                 `kubectl get nodeclaims -o yaml --show-managed-fields`.",
            )),
        }
    }
}

use crate::prelude::*;

pub const PROGRESS_IS_KEPT: Invariant = Invariant {
    name: "progress-is-kept",
    topic: super::TOPIC,
    kind: Promise,
    statement: "Launched, Registered and Initialized never leave True, and a claim keeps the \
                instance and the Node that it has named.",
    exceptions: &[
        "A stale write may undo a step for a moment, if it is put right within the reaction \
         limit.",
    ],
    since: None,
    needs: &[],
};

type Progress = fn(&Claim) -> Option<&str>;

const PROGRESS: [(&str, Progress); 5] = [
    ("Launched", |claim| step(claim, Conditions::LAUNCHED)),
    ("Registered", |claim| step(claim, Conditions::REGISTERED)),
    ("Initialized", |claim| step(claim, Conditions::INITIALIZED)),
    ("the instance that it had named", |claim| claim.provider_id.as_deref()),
    ("the Node that it had named", |claim| claim.node.as_deref()),
];

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(bound) = life.bound() else { return };
    let mut kept = true;
    for (what, value) in PROGRESS {
        let Some(gained) = life.claim.find(|claim| value(claim).is_some()) else { continue };
        let losses = life.claim.spans(|claim| value(claim) != value(&gained));
        for loss in losses.iter().filter(|loss| loss.from > gained.at) {
            let timing = case.claim_timing(life, loss.from, case.limits().reaction, loss.end());
            kept &= timing == Timing::Kept;
            notes.unless_kept(timing, || {
                let note = Note::on(life, format!("{} lost {what}.", life.name()));
                note.cite(gained).cite(life.claim.at(loss.from))
            });
        }
    }
    if kept {
        notes.held(Note::on(life, format!("{} kept its progress.", life.name())).cite(bound));
    }
}

fn step(claim: &Claim, kind: &'static str) -> Option<&'static str> {
    claim.conditions.is_true(kind).then_some(kind)
}

use crate::prelude::*;

pub const SCENARIO_CHECKS: Invariant = Invariant {
    name: "scenario-checks",
    topic: super::TOPIC,
    kind: Promise,
    statement: "What a scenario demands beyond the general invariants is so.",
    exceptions: &[],
    since: None,
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::Whole(check)];

fn check(case: &Case, notes: &mut Notes) {
    for step in &case.sorted.script {
        let Script::Check { what, met, subjects, seen } = step.value else { continue };
        let note = |message| subjects.iter().fold(Note::new(message), |note, it| note.naming(it));
        match met {
            true => notes.held(note(format!("As expected, {what}.")).cite(*step)),
            false => {
                notes.violated(note(format!("Expected that {what}, but saw {seen}.")).cite(*step))
            }
        }
    }
}

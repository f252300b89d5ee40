use crate::prelude::*;

pub const SCENARIO_CHECKS: Invariant = Invariant {
    name: "scenario-checks",
    topic: super::TOPIC,
    kind: Promise,
    statement: "What a scenario demands beyond the general invariants is so.",
    exceptions: &[
        "A scenario checks what it has seen, so a gap or a stall within the reaction limit before \
         an unmet demand leaves it in doubt.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = None;

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    for step in &history.all.script {
        let Script::Check { what, met, subjects, seen } = step.value else { continue };
        let note = |message| subjects.iter().fold(Note::new(message), |note, it| note.naming(it));
        if *met {
            findings.held(note(format!("As expected, {what}.")).cite(*step));
        } else {
            let note = note(format!("Expected that {what}, but saw {seen}.")).cite(*step);
            let sources = Vec::from_iter(history.header.coverage.iter().copied());
            let lately = Span::new(step.at.minus(history.limits.reaction), step.at);
            findings.violated_unless_missed(lately, &sources, note);
        }
    }
}

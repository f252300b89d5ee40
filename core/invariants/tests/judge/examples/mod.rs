//! For each invariant, small histories that hold, break, are inconclusive or are excused.

mod collection;
mod controller;
mod disruption;
mod finalizers;
mod harm;
mod interruption;
mod join;
mod provisioning;
mod replacement;
mod termination;

use std::{collections::BTreeSet, fmt::Write, sync::Arc};

use plumbline_history::{DisruptionReason::*, *};
use plumbline_invariants::*;

use crate::{builder::*, recorded::edit::*};

pub struct Examples {
    invariant: Invariant,
    cases: Vec<(Answer, &'static str, Builder)>,
    edits: Vec<RecordedEdit>,
}

/// The gravest thing that an invariant says of a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    Nothing,
    Held,
    NotShown,
    Inconclusive,
    Violated,
}

pub fn answer(invariant: Invariant, history: &History) -> Answer {
    let Judgement { findings, not_shown, .. } = judge(history);
    let findings = findings.iter().filter(|it| it.invariant == invariant.name);
    let answers = findings.map(|finding| match finding.verdict {
        Verdict::Held => Answer::Held,
        Verdict::Violated => Answer::Violated,
        _ => Answer::Inconclusive,
    });
    let not_shown = not_shown.iter().filter(|it| it.invariant == invariant.name);
    answers.chain(not_shown.map(|_| Answer::NotShown)).max().unwrap_or(Answer::Nothing)
}

/// A made-up change to a real history, which shows that a promise can fail. No release did this.
pub struct RecordedEdit {
    pub breaks: Invariant,
    /// One that was recorded from v1.14.0.
    pub scenario: &'static str,
    pub title: &'static str,
    pub apply: fn(&mut HistoryEditor),
}

fn of(invariant: Invariant) -> Examples {
    Examples { invariant, cases: Vec::new(), edits: Vec::new() }
}

impl Examples {
    fn with(mut self, answer: Answer, title: &'static str, builder: Builder) -> Self {
        self.cases.push((answer, title, builder));
        self
    }

    fn holds(self, title: &'static str, builder: Builder) -> Self {
        self.with(Answer::Held, title, builder)
    }

    fn breaks(self, title: &'static str, builder: Builder) -> Self {
        self.with(Answer::Violated, title, builder)
    }

    fn inconclusive(self, title: &'static str, builder: Builder) -> Self {
        self.with(Answer::Inconclusive, title, builder)
    }

    fn no_finding(self, title: &'static str, builder: Builder) -> Self {
        self.with(Answer::Nothing, title, builder)
    }

    fn not_shown(self, title: &'static str, builder: Builder) -> Self {
        self.with(Answer::NotShown, title, builder)
    }

    fn breaks_recorded(
        mut self,
        scenario: &'static str,
        title: &'static str,
        apply: fn(&mut HistoryEditor),
    ) -> Self {
        self.edits.push(RecordedEdit { breaks: self.invariant, scenario, title, apply });
        self
    }

    /// One history that breaks the invariant, and the same with a stall over all of it.
    fn breaks_unless_stalled(self, title: &'static str, builder: Builder, end: i64) -> Self {
        self.breaks(title, builder.clone().end(end))
            .inconclusive("the harness stalled", builder.stall_until(end))
    }
}

fn examples() -> Vec<Examples> {
    let topics = [
        provisioning::examples(),
        join::examples(),
        replacement::examples(),
        finalizers::examples(),
        interruption::examples(),
        termination::examples(),
        disruption::examples(),
        harm::examples(),
        collection::examples(),
        controller::examples(),
    ];
    topics.into_iter().flatten().collect()
}

pub fn recorded_edits() -> impl Iterator<Item = RecordedEdit> {
    examples().into_iter().flat_map(|it| it.edits)
}

pub fn histories() -> impl Iterator<Item = (String, History)> {
    examples().into_iter().flat_map(|Examples { invariant, cases, .. }| {
        cases.into_iter().map(move |(_, title, builder)| {
            (format!("{}: {title}", invariant.name), builder.history())
        })
    })
}

fn findings(invariant: Invariant, builder: &Builder) -> Vec<Finding> {
    let mut findings = judge(&builder.history()).findings;
    findings.retain(|finding| finding.invariant == invariant.name);
    findings
}

#[test]
fn every_example_gets_its_verdict() {
    let mut wrong = String::new();
    for Examples { invariant, cases, .. } in examples() {
        for (expected, title, builder) in cases {
            let findings = findings(invariant, &builder);
            let verdict = answer(invariant, &builder.history());
            if verdict != expected {
                let messages: Vec<_> = findings.iter().map(|finding| &finding.message).collect();
                writeln!(
                    wrong,
                    "{}: {title}: {verdict:?}, not {expected:?}: {messages:?}",
                    invariant.name
                )
                .unwrap();
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// One record settles each of these, so they are inconclusive only for want of that record.
const NEVER_INCONCLUSIVE: [Invariant; 1] = [CONDITIONS_IN_ORDER];

#[test]
fn every_invariant_has_examples_that_hold_break_and_are_inconclusive() {
    let examples = examples();
    for invariant in all() {
        let own = examples.iter().filter(|it| it.invariant == *invariant).flat_map(|it| &it.cases);
        let verdicts: BTreeSet<_> = own.map(|(verdict, ..)| *verdict).collect();
        let inconclusive =
            (!NEVER_INCONCLUSIVE.contains(invariant)).then_some(Answer::Inconclusive);
        for wanted in [Answer::Held, Answer::Violated].into_iter().chain(inconclusive) {
            assert!(verdicts.contains(&wanted), "{} has no example of {wanted:?}", invariant.name);
        }
    }
}

#[test]
fn a_history_with_no_finding_for_an_invariant_is_never_a_pass_for_it() {
    for Examples { invariant, cases, .. } in examples() {
        let is_unproved = |it: &(Answer, _, Builder)| {
            matches!(it.0, Answer::Nothing | Answer::NotShown)
                && findings(invariant, &it.2).is_empty()
        };
        for (_, title, builder) in cases.into_iter().filter(is_unproved) {
            let builder =
                builder.at(0).script(Script::ExpectExercised { invariant: invariant.name.into() });
            let judgement = judge(&builder.history());
            let says_so = judgement.not_shown.iter().any(|it| it.subjects.is_empty());
            assert!(judgement.verdict != Verdict::Held || says_so, "{title}");
        }
    }
}

#[test]
fn every_finding_cites_records_in_order() {
    for (title, history) in histories() {
        for finding in judge(&history).findings {
            assert!(!finding.evidence.is_empty(), "{title}: {finding:?}");
            assert!(finding.evidence.is_sorted_by_key(|it| it.at), "{title}: {finding:?}");
        }
    }
}

#[test]
fn findings_read_well() {
    let mut text = String::new();
    for Examples { invariant, cases, .. } in examples() {
        writeln!(text, "\n# {}", invariant.name).unwrap();
        for (_, title, builder) in cases.iter().filter(|it| it.1 != "the harness stalled") {
            let not_shown = judge(&builder.history()).not_shown.into_iter();
            for it in not_shown.filter(|it| it.invariant == invariant.name) {
                writeln!(text, "{title}\n  Not shown: {}", it.reason).unwrap();
            }
            for finding in findings(invariant, builder) {
                writeln!(text, "{title}\n  {:?}: {}", finding.verdict, finding.message).unwrap();
                for evidence in
                    finding.evidence.iter().filter(|_| finding.verdict == Verdict::Violated)
                {
                    let second = evidence.at.duration_since(time(0)).as_secs();
                    writeln!(text, "  {second:>6}s {}", evidence.what).unwrap();
                }
            }
        }
    }
    insta::assert_snapshot!(text);
}

//! For each invariant, small histories that hold, break, are inconclusive or are excused.

mod collection;
mod controller;
mod disruption;
mod finalizers;
mod interruption;
mod join;
mod replacement;
mod termination;

use std::{collections::BTreeSet, fmt::Write};

use plumbline_history::{DisruptionReason::*, *};
use plumbline_invariants::*;

use crate::story::*;

pub struct Examples {
    invariant: Invariant,
    /// No verdict stands for no finding.
    stories: Vec<(Option<Verdict>, &'static str, Story)>,
}

fn of(invariant: Invariant) -> Examples {
    Examples { invariant, stories: Vec::new() }
}

impl Examples {
    fn with(mut self, verdict: Option<Verdict>, title: &'static str, story: Story) -> Self {
        self.stories.push((verdict, title, story));
        self
    }

    fn holds(self, title: &'static str, story: Story) -> Self {
        self.with(Some(Verdict::Held), title, story)
    }

    fn breaks(self, title: &'static str, story: Story) -> Self {
        self.with(Some(Verdict::Violated), title, story)
    }

    fn unsure(self, title: &'static str, story: Story) -> Self {
        self.with(Some(Verdict::Inconclusive), title, story)
    }

    fn silent(self, title: &'static str, story: Story) -> Self {
        self.with(None, title, story)
    }

    /// One story that breaks the invariant, and the same with a stall over all of it.
    fn breaks_unless_stalled(self, title: &'static str, story: Story, end: i64) -> Self {
        self.breaks(title, story.clone().end(end))
            .unsure("the harness stalled", story.stall_until(end))
    }
}

fn examples() -> Vec<Examples> {
    let topics = [
        join::examples(),
        replacement::examples(),
        finalizers::examples(),
        interruption::examples(),
        termination::examples(),
        disruption::examples(),
        collection::examples(),
        controller::examples(),
    ];
    topics.into_iter().flatten().collect()
}

pub fn histories() -> impl Iterator<Item = (String, History)> {
    examples().into_iter().flat_map(|Examples { invariant, stories }| {
        stories
            .into_iter()
            .map(move |(_, title, story)| (format!("{}: {title}", invariant.name), story.history()))
    })
}

fn findings(invariant: Invariant, story: &Story) -> Vec<Finding> {
    let mut findings = judge(&story.history()).findings;
    findings.retain(|finding| finding.invariant == invariant.name);
    findings
}

#[test]
fn every_example_gets_its_verdict() {
    let mut wrong = String::new();
    for Examples { invariant, stories } in examples() {
        for (expected, title, story) in stories {
            let findings = findings(invariant, &story);
            let verdict = findings.iter().map(|finding| finding.verdict).max();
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
const NEVER_IN_DOUBT: [Invariant; 2] = [CONDITIONS_IN_ORDER, FORCED_DELETE_KEEPS_GRACE];

#[test]
fn every_invariant_has_examples_that_hold_break_and_are_inconclusive() {
    let examples = examples();
    for invariant in all() {
        let own =
            examples.iter().filter(|it| it.invariant == *invariant).flat_map(|it| &it.stories);
        let verdicts: BTreeSet<_> = own.map(|(verdict, ..)| *verdict).collect();
        let doubt = (!NEVER_IN_DOUBT.contains(invariant)).then_some(Verdict::Inconclusive);
        for wanted in [Some(Verdict::Held), Some(Verdict::Violated), doubt] {
            assert!(verdicts.contains(&wanted), "{} has no example of {wanted:?}", invariant.name);
        }
    }
}

#[test]
fn a_story_that_is_silent_about_an_invariant_is_never_a_pass_for_it() {
    for Examples { invariant, stories } in examples() {
        for (_, title, story) in stories.into_iter().filter(|(verdict, ..)| verdict.is_none()) {
            let story =
                story.at(0).script(Script::ExpectExercised { invariant: invariant.name.into() });
            assert_ne!(judge(&story.history()).verdict, Verdict::Held, "{title}");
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
    for Examples { invariant, stories } in examples() {
        writeln!(text, "\n# {}", invariant.name).unwrap();
        for (_, title, story) in stories.iter().filter(|it| it.1 != "the harness stalled") {
            for finding in findings(invariant, story) {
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

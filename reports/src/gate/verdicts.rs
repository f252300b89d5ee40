//! Blocks for what was violated, and for what was required and gave no answer.

use plumbline_invariants::{Finding, InvariantKind, NOTHING_LEAKS, Verdict};

use super::{
    Block, BlockKind, Decision, Policy,
    policy::{Outcomes, Required},
};
use crate::{Report, ScenarioReport, text};

pub(super) fn check(run: &Report, policy: &Policy, decision: &mut Decision) {
    for error in &run.errors {
        decision.block(Block::new(
            BlockKind::Error,
            format!("the run failed: {}", text::first_line(error)),
        ));
    }
    let mut excused = Vec::new();
    for scenario in &run.scenarios {
        for finding in scenario.problems() {
            check_finding(scenario, finding, policy.outcomes, decision);
        }
        for block in missing_answers(scenario) {
            match block.kind {
                _ if policy.require.includes(scenario) => decision.block(block),
                BlockKind::Skipped => excused.push(&scenario.name),
                _ => decision.note(format!("not required: {}", block.reason)),
            }
        }
    }
    excused.dedup();
    if !excused.is_empty() {
        decision.note(format!("skipped, and not required: {}", text::some_of(&excused)));
    }
}

impl Required {
    pub(super) fn includes(&self, scenario: &ScenarioReport) -> bool {
        if self.profiles.is_empty() && self.scenarios.is_empty() {
            return scenario.verdict != Verdict::Skipped;
        }
        self.profiles.iter().any(|profile| scenario.profiles.contains(profile))
            || self.scenarios.iter().any(|pattern| pattern.matches(&scenario.name))
    }
}

fn check_finding(
    scenario: &ScenarioReport,
    finding: &Finding,
    outcomes: Outcomes,
    decision: &mut Decision,
) {
    if finding.verdict != Verdict::Violated {
        return;
    }
    let Finding { invariant, kind, message, .. } = finding;
    let reason =
        format!("{} broke the {} {invariant}: {message}", scenario.name, text::kind(*kind));
    let kind = if invariant == NOTHING_LEAKS.name { BlockKind::Leak } else { BlockKind::Violation };
    if (kind, finding.kind, outcomes)
        == (BlockKind::Violation, InvariantKind::Outcome, Outcomes::Warn)
    {
        decision.note(reason);
    } else {
        let block = Block::new(kind, reason).in_scenario(&scenario.name);
        decision.block(Block { invariant: Some(invariant.clone()), ..block });
    }
}

/// A violation outweighs other verdicts, but once it is waived they must show again.
fn missing_answers(scenario: &ScenarioReport) -> Vec<Block> {
    let block = |kind, what: String| {
        Block::new(kind, format!("{} {what}", scenario.name)).in_scenario(&scenario.name)
    };
    let inconclusive =
        scenario.problems().into_iter().filter(|each| each.verdict == Verdict::Inconclusive);
    let inconclusive = inconclusive.map(|Finding { invariant, message, .. }| Block {
        invariant: Some(invariant.clone()),
        ..block(BlockKind::Inconclusive, format!("was inconclusive on {invariant}: {message}"))
    });
    let inconclusive: Vec<_> = inconclusive.collect();
    let is_explained = scenario.problems().iter().any(|each| each.verdict == Verdict::Violated);
    let has_reason = scenario.reason.is_some() || scenario.cut_short;
    let (kind, what) = match scenario.verdict {
        Verdict::Skipped => (BlockKind::Skipped, "was skipped"),
        Verdict::Error => (BlockKind::Error, "ended in an error"),
        Verdict::Violated if !is_explained => (BlockKind::Violation, "was violated"),
        Verdict::Violated if has_reason => (BlockKind::Error, "did not finish"),
        Verdict::Violated if scenario.outweighed.is_some() => {
            (BlockKind::Inconclusive, "was also inconclusive")
        }
        Verdict::Inconclusive if has_reason || inconclusive.is_empty() => {
            (BlockKind::Inconclusive, "was inconclusive")
        }
        Verdict::Held | Verdict::Violated | Verdict::Inconclusive => return inconclusive,
    };
    let why = scenario.reason.as_ref().or(scenario.outweighed.as_ref());
    let why = why.map(|reason| format!(": {}", text::first_line(reason)));
    vec![block(kind, format!("{what}{}", why.unwrap_or_default()))]
}

/// Waivers can excuse any scenario, but a release is not passed on excuses alone.
pub(super) fn demand_an_answer(run: &Report, required: &Required, decision: &mut Decision) {
    let has_answered = |scenario: &ScenarioReport| {
        required.includes(scenario)
            && missing_answers(scenario).iter().all(|it| it.invariant.is_some())
    };
    if decision.blocks.is_empty() && !run.scenarios.iter().any(has_answered) {
        let reason = "no required scenario ran to its end, and no waiver lifts that";
        decision.block(Block::new(BlockKind::Inconclusive, reason));
    }
}

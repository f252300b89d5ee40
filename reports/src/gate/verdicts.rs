//! Blocks for what was violated, and for what was required and gave no answer.

use plumbline_invariants::{Finding, InvariantKind, NOTHING_LEAKS, Verdict};
use plumbline_settings::closest;

use super::{
    Block, BlockKind, Decision, Policy,
    policy::{Outcomes, Required},
};
use crate::{Report, ScenarioReport, report::verdicts_by_name, text};

pub(super) fn check(run: &Report, baselines: &[&Report], policy: &Policy, decision: &mut Decision) {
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
    check_profiles(run, &policy.require, decision);
    check_patterns(run, &policy.require, decision);
    note_dropped(run, baselines, decision);
}

impl Required {
    fn includes(&self, scenario: &ScenarioReport) -> bool {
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
        Verdict::Inconclusive if has_reason || inconclusive.is_empty() => {
            (BlockKind::Inconclusive, "was inconclusive")
        }
        Verdict::Held | Verdict::Violated | Verdict::Inconclusive => return inconclusive,
    };
    let why = scenario.reason.as_ref().map(|reason| format!(": {}", text::first_line(reason)));
    vec![block(kind, format!("{what}{}", why.unwrap_or_default()))]
}

fn check_profiles(run: &Report, required: &Required, decision: &mut Decision) {
    for name in &required.profiles {
        let Some(profile) = run.profiles.iter().find(|profile| profile.name == *name) else {
            let hint = hint(name, run.profiles.iter().map(|profile| &*profile.name));
            let reason = format!("the run has no scenario of the required profile {name}{hint}");
            decision.block(Block::new(BlockKind::Missing, reason));
            continue;
        };
        profile.missing.iter().for_each(|scenario| decision.block(missing(scenario)));
        if run.not_run.is_none() {
            let reason = format!(
                "the run does not list which scenarios exist, so the profile {name} may lack some"
            );
            decision.block(Block::new(BlockKind::Missing, reason));
        }
    }
}

fn check_patterns(run: &Report, required: &Required, decision: &mut Decision) {
    let present = || run.scenarios.iter().map(|scenario| &*scenario.name);
    let absent = || run.not_run.iter().flatten().map(String::as_str);
    for pattern in &required.scenarios {
        absent()
            .filter(|name| pattern.matches(name))
            .for_each(|name| decision.block(missing(name)));
        if !present().chain(absent()).any(|name| pattern.matches(name)) {
            let (name, hint) = (&pattern.0, hint(&pattern.0, present().chain(absent())));
            let reason = format!("{name} is required, and no scenario has that name{hint}");
            decision.block(Block::new(BlockKind::Missing, reason).in_scenario(name));
        }
    }
}

fn note_dropped(run: &Report, baselines: &[&Report], decision: &mut Decision) {
    let present = verdicts_by_name(&run.scenarios);
    let earlier = verdicts_by_name(baselines.iter().flat_map(|baseline| &baseline.scenarios));
    let dropped: Vec<_> = earlier.into_keys().filter(|name| !present.contains_key(name)).collect();
    if !dropped.is_empty() {
        decision.note(format!("in a baseline, but not in this run: {}", text::some_of(&dropped)));
    }
}

fn missing(scenario: &str) -> Block {
    Block::new(BlockKind::Missing, format!("{scenario} is required, and is not in the run"))
        .in_scenario(scenario)
}

fn hint<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> String {
    closest(written, known).map(|name| format!("; did you mean {name}?")).unwrap_or_default()
}

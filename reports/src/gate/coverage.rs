//! Blocks for scenarios that should be in the run and are not, and tells what else it leaves out.

use std::collections::BTreeMap;

use plumbline_invariants::Verdict;
use plumbline_settings::closest;

use super::{
    Block, BlockKind, Decision, Policy,
    policy::{Dropped, Required},
};
use crate::{Report, ScenarioReport, report::verdicts_by_name, text};

pub(super) fn check(
    run: &Report,
    earlier: &[&ScenarioReport],
    policy: &Policy,
    decision: &mut Decision,
) {
    let verdicts = verdicts_by_name(&run.scenarios);
    check_profiles(run, &policy.require, decision);
    check_patterns(run, &policy.require, decision);
    check_dropped(&verdicts, earlier, policy.dropped_scenarios, decision);
    note_not_shown(run, &policy.require, decision);
    decision.scenarios_ran = verdicts.values().filter(|it| **it != Verdict::Skipped).count();
    decision.scenarios_in_all = run.not_run.as_ref().map(|rest| verdicts.len() + rest.len());
    match run.not_run.as_deref() {
        None => decision.note("the run does not list which scenarios exist, so it may lack some"),
        Some([]) => {}
        Some(rest) => decision.note(format!("not chosen for this run: {}", text::some_of(rest))),
    }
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

/// A scenario that ran in a baseline is expected again, whatever the policy requires.
fn check_dropped(
    now: &BTreeMap<&str, Verdict>,
    earlier: &[&ScenarioReport],
    rule: Dropped,
    decision: &mut Decision,
) {
    let mut dropped = Vec::from_iter(verdicts_by_name(earlier.iter().copied()).into_keys());
    dropped.retain(|name| now.get(name).is_none_or(|verdict| *verdict == Verdict::Skipped));
    if rule == Dropped::Warn && !dropped.is_empty() {
        let names = text::some_of(&dropped);
        return decision.note(format!("ran in a baseline, but not in this run: {names}"));
    }
    for name in dropped {
        let (kind, what) = match now.contains_key(name) {
            true => (BlockKind::Skipped, "was skipped in"),
            false => (BlockKind::Missing, "is not in"),
        };
        if !decision.blocks.contains(&missing(name)) {
            let reason = format!("{name} ran in a baseline, and {what} this run");
            decision.block(Block::new(kind, reason).in_scenario(name));
        }
    }
}

fn note_not_shown(run: &Report, required: &Required, decision: &mut Decision) {
    let mut invariants = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for scenario in run.scenarios.iter().filter(|scenario| required.includes(scenario)) {
        for each in &scenario.not_shown {
            let (scenarios, reasons) = invariants.entry(&each.invariant).or_default();
            scenarios.push(&scenario.name);
            reasons.push(&each.reason);
        }
    }
    for (invariant, (mut scenarios, mut reasons)) in invariants {
        scenarios.dedup();
        reasons.dedup();
        let (scenarios, reason) = (text::some_of(&scenarios), reasons[0]);
        let example = if reasons.len() > 1 { ", for example" } else { "" };
        decision.note(format!("{invariant} was not shown in {scenarios}{example}: {reason}"));
    }
}

fn missing(scenario: &str) -> Block {
    Block::new(BlockKind::Missing, format!("{scenario} is required, and is not in the run"))
        .in_scenario(scenario)
}

fn hint<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> String {
    closest(written, known).map(|name| format!("; did you mean {name}?")).unwrap_or_default()
}

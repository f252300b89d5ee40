//! Blocks for phases that are really slower than in the baselines.
//!
//! The nodes of one scenario share a batch and a moment, so their times are not independent. A
//! sample is therefore the median of one execution of a scenario, and is compared only with
//! samples of the same scenario.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_invariants::Verdict;
use serde::Serialize;

use super::{
    Block, BlockKind, Decision,
    policy::{Regression, Scope, TooFewSamples},
    rank_test::{self, Stratum},
    ratio_test::{self, ratio},
};
use crate::{
    Basis, Owner, Phase, Report, ScenarioReport,
    text::{self, duration},
    timings::Samples,
};

/// The chance that sampling noise makes any phase look slower. The phases share it equally.
const FALSE_ALARMS: f64 = 0.005;
/// With too few samples for their order to tell, only a slowdown past this is considered.
const LARGE_PERCENT: f64 = 100.0;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PhaseComparison {
    pub phase: Phase,
    pub basis: Basis,
    pub change: Change,
    pub samples: usize,
    pub baseline_samples: usize,
    pub median_seconds: f64,
    pub baseline_median_seconds: f64,
    /// From the baselines' median to this run's.
    pub change_percent: f64,
    /// The median, over pairs of samples of one scenario, of how much longer the new one took.
    /// This decides, since the two medians can be those of different scenarios.
    pub slowdown_percent: f64,
    pub slowdown_seconds: f64,
    pub p_value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    NotSlower,
    /// Beyond the tolerance, but chance could explain it.
    Unproven,
    Slower,
    /// Even if every sample were slower, chance could explain it, and no slowdown is large enough
    /// to make up for that.
    TooFewSamples,
}

type ByScenario<'a> = BTreeMap<&'a str, Vec<f64>>;

pub(super) fn check(
    run: &Report,
    earlier: &[&ScenarioReport],
    rules: &Regression,
    decision: &mut Decision,
) {
    decision.tolerance_percent = rules.tolerance.0;
    if earlier.is_empty() {
        let reason = "no baseline, so only invariants and absolute limits were judged";
        return report_no_comparison(reason, rules.too_few_samples, decision);
    }
    let mut old =
        samples(earlier.iter().copied().filter(|scenario| scenario.verdict == Verdict::Held));
    let mut new = samples(&run.scenarios);
    for side in [&mut new, &mut old] {
        side.retain(|(phase, _), _| {
            rules.phases == Scope::All || phase.owner() == Owner::Controller
        });
    }
    let threshold = FALSE_ALARMS / new.len() as f64;
    let mut undecided = Vec::new();
    for (key, new) in new {
        let strata = strata(new, old.remove(&key).unwrap_or_default());
        let comparison = compare(key, &strata, threshold, rules);
        if comparison.as_ref().is_none_or(|each| each.change == Change::TooFewSamples) {
            undecided.push(key.0);
        }
        decision.phases.extend(comparison);
    }
    undecided.extend(old.into_keys().map(|(phase, _)| phase));
    undecided.sort();
    undecided.dedup();
    if decision.phases.is_empty() {
        let reason =
            "the baselines share no timed scenario with this run, so no regression could be found";
        return report_no_comparison(reason, rules.too_few_samples, decision);
    }
    report_slower(rules, decision);
    report_undecided(&undecided, threshold, rules.too_few_samples, decision);
    let unproven = decision.phases.iter().filter(|each| each.change == Change::Unproven);
    let undecided: BTreeSet<_> = unproven.map(|each| each.phase).chain(undecided).collect();
    decision.undecided_phases = undecided.into_iter().collect();
}

fn report_no_comparison(reason: &str, rule: TooFewSamples, decision: &mut Decision) {
    match rule {
        TooFewSamples::Block => decision.block(Block::new(BlockKind::TooFewSamples, reason)),
        TooFewSamples::Warn => decision.note(reason),
    }
}

fn samples<'a>(
    scenarios: impl IntoIterator<Item = &'a ScenarioReport>,
) -> BTreeMap<(Phase, Basis), ByScenario<'a>> {
    let mut all = BTreeMap::<_, ByScenario>::new();
    for scenario in scenarios {
        let typical = scenario.timings.spans().filter(|span| span.basis.is_typical());
        for (key, spans) in Samples::by_phase(typical) {
            all.entry(key).or_default().entry(&scenario.name).or_default().push(spans.median());
        }
    }
    all
}

fn strata(new: ByScenario, mut old: ByScenario) -> Vec<Stratum> {
    new.into_iter()
        .filter_map(|(name, new)| Some(Stratum { new, old: old.remove(name)? }))
        .collect()
}

fn compare(
    (phase, basis): (Phase, Basis),
    strata: &[Stratum],
    threshold: f64,
    rules: &Regression,
) -> Option<PhaseComparison> {
    let new = Samples::of(strata.iter().flat_map(|stratum| stratum.new.iter().copied()))?;
    let old = Samples::of(strata.iter().flat_map(|stratum| stratum.old.iter().copied()))?;
    let pairs = || strata.iter().flat_map(Stratum::pairs);
    let ratios = pairs().map(|(new, old)| ratio(new, old));
    let slowdown_percent = 100.0 * (Samples::of(ratios)?.median() - 1.0);
    let slowdown_seconds = Samples::of(pairs().map(|(new, old)| new - old))?.median();
    let mut comparison = PhaseComparison {
        phase,
        basis,
        change: Change::NotSlower,
        samples: new.values().len(),
        baseline_samples: old.values().len(),
        median_seconds: new.median(),
        baseline_median_seconds: old.median(),
        change_percent: 100.0 * (ratio(new.median(), old.median()) - 1.0),
        slowdown_percent,
        slowdown_seconds,
        p_value: rank_test::p_value(strata),
    };
    if rank_test::least_p_value(strata) > threshold {
        comparison.change = Change::TooFewSamples;
        let p_value = ratio_test::p_value(strata);
        if comparison.is_large(rules) && p_value <= threshold {
            (comparison.change, comparison.p_value) = (Change::Slower, p_value);
        }
    } else if comparison.matters(rules) {
        let is_proven = comparison.p_value <= threshold;
        comparison.change = if is_proven { Change::Slower } else { Change::Unproven };
    }
    Some(comparison)
}

/// A slow part makes its whole slow, so only the innermost phase is blamed.
fn report_slower(rules: &Regression, decision: &mut Decision) {
    let changed = |change| -> Vec<_> {
        decision.phases.iter().filter(|each| each.change == change).cloned().collect()
    };
    let (slower, mut unproven) = (changed(Change::Slower), changed(Change::Unproven));
    unproven.extend(changed(Change::TooFewSamples).into_iter().filter(|each| each.is_large(rules)));
    let is_explained =
        |whole: Phase| slower.iter().any(|part| part.phase.ancestors().any(|each| each == whole));
    for each in slower.iter().filter(|each| !is_explained(each.phase)) {
        decision.block(Block::new(BlockKind::Regression, each.sentence("is")).of_phase(each.phase));
    }
    for each in unproven.iter().filter(|each| !is_explained(each.phase)) {
        decision.note(format!("{}; more samples would tell", each.sentence("may be")));
    }
}

fn report_undecided(
    phases: &[Phase],
    threshold: f64,
    rule: TooFewSamples,
    decision: &mut Decision,
) {
    let is_enough = |side: &usize| {
        let stratum = Stratum { new: vec![0.0; *side], old: vec![0.0; *side] };
        rank_test::least_p_value(&[stratum]) <= threshold
    };
    let needed = (1..).find(is_enough).unwrap_or_default();
    let reason = |names: &[&str]| {
        format!(
            "too few samples to decide on {}; add baselines or `--repeat` (one scenario alone needs {needed} runs a side)",
            text::some_of(names)
        )
    };
    match rule {
        TooFewSamples::Block => phases.iter().for_each(|phase| {
            decision.block(
                Block::new(BlockKind::TooFewSamples, reason(&[phase.name()])).of_phase(*phase),
            );
        }),
        TooFewSamples::Warn if phases.is_empty() => {}
        TooFewSamples::Warn => {
            decision.note(reason(&phases.iter().map(|phase| phase.name()).collect::<Vec<_>>()))
        }
    }
}

impl PhaseComparison {
    fn matters(&self, rules: &Regression) -> bool {
        self.slowdown_percent > rules.tolerance.0
            && self.slowdown_seconds > rules.ignore_below.0.as_secs_f64()
    }

    fn is_large(&self, rules: &Regression) -> bool {
        self.matters(rules) && self.slowdown_percent > LARGE_PERCENT
    }

    fn sentence(&self, verb: &str) -> String {
        let (manner, change) = match self.slowdown_percent.round() == self.change_percent.round() {
            true => ("", String::new()),
            false => (" pair by pair", format!(", or {:+.0}%", self.change_percent)),
        };
        format!(
            "{} {verb} {:.0}% slower{manner}: a median of {} against {}{change} ({} and {} samples, p = {:.1e})",
            self.phase.name(),
            self.slowdown_percent,
            duration(self.median_seconds),
            duration(self.baseline_median_seconds),
            self.samples,
            self.baseline_samples,
            self.p_value,
        )
    }
}

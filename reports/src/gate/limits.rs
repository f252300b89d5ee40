//! Blocks for times over their limits. A limit with nothing to measure blocks too, since it
//! could otherwise never fail.

use std::collections::BTreeMap;

use super::{
    Block, BlockKind, Decision, Policy,
    policy::{DowntimeLimit, Limit},
};
use crate::{
    Report,
    text::{self, duration},
    timings::Samples,
};

pub(super) fn check(run: &Report, policy: &Policy, decision: &mut Decision) {
    let phases = policy.limits.iter().filter_map(|limit| check_phase(run, limit));
    let downtimes = policy.downtime.iter().flat_map(|limit| check_downtime(run, limit));
    phases.chain(downtimes).for_each(|block| decision.block(block));
}

fn check_phase(run: &Report, Limit { phase, percentile, max, scenario }: &Limit) -> Option<Block> {
    let chosen = (run.scenarios.iter())
        .filter(|each| scenario.as_ref().is_none_or(|pattern| pattern.matches(&each.name)));
    let spans = chosen.flat_map(|each| each.timings.spans());
    let spans = spans.filter(|span| span.phase == *phase && span.basis.is_typical());
    let place = scenario.as_ref().map(|pattern| format!(" in {}", pattern.0)).unwrap_or_default();
    let (name, percent, max) = (phase.name(), percentile.0, max.0.as_secs_f64());
    let reason = match Samples::of(spans.map(|span| span.seconds)) {
        None => format!("{name} has a limit{place}, but no samples"),
        Some(samples) if samples.percentile(percent) > max => format!(
            "{name}{place} took {} at p{percent} of {}, over its limit of {}",
            duration(samples.percentile(percent)),
            text::count(samples.values().len(), "sample"),
            duration(max),
        ),
        Some(_) => return None,
    };
    let block = Block::new(BlockKind::Limit, reason).of_phase(*phase);
    Some(Block { scenario: scenario.as_ref().map(|pattern| pattern.0.clone()), ..block })
}

fn check_downtime(
    run: &Report,
    DowntimeLimit { scenario: pattern, max }: &DowntimeLimit,
) -> Vec<Block> {
    let mut longest = BTreeMap::new();
    for scenario in run.scenarios.iter().filter(|scenario| pattern.matches(&scenario.name)) {
        for seconds in scenario.timings.workloads.iter().filter_map(|each| each.downtime_seconds) {
            let known = longest.entry(&scenario.name).or_insert(seconds);
            *known = seconds.max(*known);
        }
    }
    if longest.is_empty() {
        let reason = format!("{} has a downtime limit, but no workload came up in it", pattern.0);
        return vec![Block::new(BlockKind::Limit, reason).in_scenario(&pattern.0)];
    }
    let max = max.0.as_secs_f64();
    let block = |(name, seconds): (&String, f64)| {
        let (seconds, max) = (duration(seconds), duration(max));
        let reason = format!(
            "a workload in {name} was below its replicas for {seconds}, over the limit of {max}"
        );
        Block::new(BlockKind::Limit, reason).in_scenario(name)
    };
    longest.into_iter().filter(|(_, seconds)| *seconds > max).map(block).collect()
}

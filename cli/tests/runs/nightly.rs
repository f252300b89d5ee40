//! The nightly workflow's jobs, against the measured times of their scenarios.

use std::time::Duration;

use clap::{Args, FromArgMatches};
use plumbline_runner::ScenarioFilter;
use plumbline_selection::Selection;
use plumbline_suites::{Partition, catalogue, usage};
use plumbline_world::{Description, Scenario, Usage};
use serde_json::Value;

/// Of the time before the interrupt, this much goes to building the cluster.
const BUILD_TIME: Duration = Duration::from_mins(20);

fn job(workflow: &str, name: &str) -> Value {
    let path = format!("{}/../.github/workflows/{workflow}", env!("CARGO_MANIFEST_DIR"));
    let workflow: Value = serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    workflow["jobs"][name].clone()
}

fn describe(name: &str) -> Description {
    let flags = ["test", "--env", name, "--karpenter", "1.14.0", "--upgrade-from", "1.13.1"];
    let command = Selection::augment_args(clap::Command::new("test")).mut_args(|it| it.env(None));
    let selection = Selection::from_arg_matches(&command.get_matches_from(flags)).unwrap();
    selection.open().unwrap().description().clone()
}

fn chosen(nightly: &Value) -> Vec<Scenario> {
    let profiles = nightly["with"]["profile"].as_str().unwrap().split(',');
    let profiles = profiles.map(|it| it.parse().unwrap()).collect();
    ScenarioFilter { filters: Vec::new(), profiles }.select(&catalogue()).unwrap()
}

#[test]
fn local_eks_runs_just_what_eks_does_and_each_skip_gives_its_reason() {
    let (eks, local) = (describe("eks"), describe("local-eks"));
    for scenario in catalogue() {
        let reason = scenario.skip_reason(&eks);
        assert_eq!(reason, scenario.skip_reason(&local), "{}", scenario.name());
        assert!(reason.is_none_or(|it| it.contains(", since ")), "{}", scenario.name());
    }
    let chosen = chosen(&job("nightly.yml", "eks"));
    assert!(chosen.iter().filter(|it| it.skip_reason(&eks).is_none()).count() >= 90);
}

#[test]
fn each_partition_ends_with_a_third_of_its_time_to_spare() {
    let (nightly, run, eks) = (job("nightly.yml", "eks"), job("eks.yml", "run"), describe("eks"));
    let mut steps = run["steps"].as_array().unwrap().iter();
    let interrupt = steps.find_map(|it| it["with"]["interrupt-after"].as_u64()).unwrap();
    let count = nightly["with"]["partitions"].as_u64().unwrap();
    assert_eq!(nightly["strategy"]["matrix"]["partition"], Value::from_iter(1..=count));
    for number in 1..=count {
        let share = format!("{number}/{count}").parse::<Partition>().unwrap().of(chosen(&nightly));
        let Usage { time, .. } =
            share.iter().filter(|it| it.skip_reason(&eks).is_none()).map(usage).sum();
        assert!(BUILD_TIME + time <= Duration::from_mins(interrupt) * 2 / 3, "{number}: {time:?}");
    }
}

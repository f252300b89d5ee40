//! The tables that several formats share.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_invariants::NotShown;

use crate::{
    PhaseSummary, Report, WorkloadTimings,
    table::Table,
    text::{self, duration},
    timings::Samples,
};
use plumbline_history::WATCH_SCENARIO;

/// Stands for the subjects of an invariant that the environment cannot show at all.
pub(super) const ANY_SUBJECT: &str = "the whole scenario";

pub(super) fn phases<'a>(phases: impl IntoIterator<Item = &'a PhaseSummary>) -> Table {
    let row = |summary: &PhaseSummary| {
        let words = [summary.phase.name(), summary.owner.name(), summary.basis.name()];
        let times = [summary.p50, summary.p90, summary.p99, summary.max].map(duration);
        words
            .map(String::from)
            .into_iter()
            .chain([summary.samples.to_string()])
            .chain(times)
            .collect()
    };
    let figures = ["n", "p50", "p90", "p99", "max"];
    Table::new(&["phase", "whose time", "basis"], figures, phases.into_iter().map(row))
}

/// Only workloads that had some, each at its worst over the repetitions.
pub(super) fn downtime(report: &Report) -> Table {
    let mut worst = BTreeMap::<_, &WorkloadTimings>::new();
    for scenario in &report.scenarios {
        for workload in &scenario.timings.workloads {
            // Each repetition of a scenario has a namespace of its own.
            let name = match workload.name.split_once('/') {
                Some((_, name)) if scenario.name != WATCH_SCENARIO => name,
                _ => &workload.name,
            };
            let known = worst.entry((&scenario.name, name)).or_insert(workload);
            if workload.downtime_seconds > known.downtime_seconds {
                *known = workload;
            }
        }
    }
    let rows = worst.into_iter().filter_map(|((scenario, name), workload)| {
        let downtime = workload.downtime_seconds.filter(|seconds| *seconds > 0.0)?;
        Some(vec![
            scenario.clone(),
            name.into(),
            duration(downtime),
            duration(workload.outage_seconds?),
        ])
    });
    Table::new(&["scenario", "workload"], ["below desired", "none ready"], rows)
}

/// How the slowest drain fared against a spot warning, in a sentence.
pub(super) fn spot_margin(report: &Report) -> Option<String> {
    let nodes = report.scenarios.iter().flat_map(|scenario| &scenario.timings.nodes);
    let margins = Samples::of(nodes.filter_map(|node| node.spot_margin_seconds))?;
    let nodes = text::count(margins.values().len(), "node");
    let margin = match margins.percentile(0) {
        late @ ..0.0 => format!("ended {} after", duration(-late)),
        left => format!("left {} of", duration(left)),
    };
    Some(format!("Spot warnings ({nodes}): the slowest drain {margin} the two minutes."))
}

pub(super) fn profiles(report: &Report) -> Table {
    let rows = (report.profiles.iter())
        .map(|profile| vec![profile.name.clone(), profile.result.name().into(), profile.tally()]);
    Table::of_words(&["profile", "result", "scenarios"], rows)
}

pub(super) fn not_shown(report: &Report) -> Table {
    let rows = report.scenarios.iter().flat_map(|scenario| {
        scenario
            .not_shown
            .iter()
            .map(|it| vec![scenario.label(), it.invariant.clone(), subjects(it), it.reason.clone()])
    });
    Table::of_words(&["scenario", "invariant", "for", "why"], rows)
}

pub(super) fn subjects(entry: &NotShown) -> String {
    if entry.subjects.is_empty() { ANY_SUBJECT.into() } else { text::some_of(&entry.subjects) }
}

/// Such as `Karpenter v1.14.0 on local, with upgrades from v1.12.1`.
pub(super) fn title(report: &Report) -> String {
    let older = upgraded_from(report).map(|older| format!(", with upgrades from {older}"));
    report.setup.title() + &older.unwrap_or_default()
}

fn upgraded_from(report: &Report) -> Option<String> {
    let older: BTreeSet<_> =
        report.scenarios.iter().filter_map(|scenario| scenario.timeline.upgraded_from).collect();
    let older: Vec<_> = older.iter().map(ToString::to_string).collect();
    (!older.is_empty()).then(|| text::some_of(&older))
}

pub(super) fn versions(report: &Report) -> Vec<(&'static str, String)> {
    let setup = &report.setup;
    let cloud = if setup.simulated { " (fake cloud and kubelets)" } else { "" };
    let known = [
        ("Autoscaler", setup.autoscaler.clone()),
        ("Image", setup.image.clone()),
        ("Upgraded from", upgraded_from(report)),
        ("Environment", setup.environment.as_ref().map(|name| format!("{name}{cloud}"))),
        ("Kubernetes", setup.kubernetes.clone()),
        ("Plumbline", Some(report.plumbline.clone())),
        ("Machine", setup.host.as_ref().map(ToString::to_string)),
        ("Started", report.started.map(text::date)),
    ];
    known.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

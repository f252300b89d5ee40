//! Phase times in the shape of ClusterLoader2's `PerfData`, which Perfdash charts.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{PhaseSummary, Report, stored};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PerfData {
    version: &'static str,
    data_items: Vec<DataItem>,
    labels: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct DataItem {
    data: BTreeMap<&'static str, f64>,
    unit: &'static str,
    labels: BTreeMap<&'static str, String>,
}

pub(super) fn render(report: &Report) -> String {
    let setup = &report.setup;
    let labels = [("Autoscaler", &setup.autoscaler), ("Environment", &setup.environment)];
    stored::pretty(&PerfData {
        version: "1.0",
        data_items: report.phases.iter().map(item).collect(),
        labels: labels.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect(),
    })
}

fn item(summary: &PhaseSummary) -> DataItem {
    let percentiles = [("Perc50", summary.p50), ("Perc90", summary.p90), ("Perc99", summary.p99)];
    DataItem {
        data: percentiles.map(|(name, seconds)| (name, (seconds * 1e6).round() / 1e3)).into(),
        unit: "ms",
        labels: [
            ("Metric", summary.phase.name().into()),
            ("Owner", summary.owner.name().into()),
            ("Basis", summary.basis.name().into()),
            ("Count", summary.samples.to_string()),
        ]
        .into(),
    }
}

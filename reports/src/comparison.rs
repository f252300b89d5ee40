//! Several runs side by side: what changed, what is flaky, and each phase's trend.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use plumbline_invariants::Verdict;
use serde::Serialize;

use crate::{
    Basis, Format, Phase, PhaseSummary, Report, RunError, Setup,
    formats::{markdown, terminal},
    report::verdicts_by_name,
    stored,
    table::Table,
    text,
};

/// A report, and what the user calls it.
#[derive(Clone, Debug)]
pub struct NamedRun {
    pub name: String,
    pub report: Report,
}

impl NamedRun {
    pub fn open(path: &Path) -> Result<Self, RunError> {
        Ok(Self { name: path.display().to_string(), report: Report::open(path)? })
    }
}

/// Every list with an item for each run is in the order of `runs`.
#[derive(Debug, Serialize)]
pub struct Comparison {
    runs: Vec<RunSummary>,
    verdict_changes: Vec<VerdictChange>,
    flaky: Vec<Flake>,
    trends: Vec<Trend>,
}

#[derive(Debug, Serialize)]
struct RunSummary {
    name: String,
    verdict: Verdict,
    setup: Setup,
}

#[derive(Debug, Serialize)]
struct VerdictChange {
    scenario: String,
    verdicts: Vec<Option<Verdict>>,
}

/// A scenario that both held and did not, with one autoscaler in one environment.
#[derive(Debug, Serialize)]
struct Flake {
    scenario: String,
    tested: String,
    held: usize,
    ran: usize,
}

#[derive(Debug, Serialize)]
struct Trend {
    phase: Phase,
    basis: Basis,
    runs: Vec<Option<PhaseSummary>>,
    /// Of the median, from the first run that has the phase to the last. Absent if they are unlike.
    change_percent: Option<f64>,
}

impl Comparison {
    pub fn of(runs: &[NamedRun]) -> Self {
        let summary = |NamedRun { name, report }: &NamedRun| RunSummary {
            name: name.clone(),
            verdict: report.verdict,
            setup: report.setup.clone(),
        };
        let reports: Vec<_> = runs.iter().map(|run| &run.report).collect();
        Self {
            runs: runs.iter().map(summary).collect(),
            verdict_changes: verdict_changes(&reports),
            flaky: flakes(&reports),
            trends: trends(&reports),
        }
    }

    pub fn render(&self, format: Format) -> String {
        let titled = match format {
            Format::Text => terminal::titled,
            Format::Markdown => markdown::titled,
            Format::Json => return stored::labelled("plumbline-comparison", 1, self),
        };
        let or_else =
            |block: String, none: &str| if block.is_empty() { none.into() } else { block };
        terminal::paragraphs(vec![
            titled("Runs", &self.run_table()),
            titled("Median phase times (n)", &self.trend_table()),
            or_else(titled("Verdict changes", &self.change_table()), "No verdict changed."),
            or_else(titled("Flaky scenarios", &flake_table(&self.flaky)), "No scenario was flaky."),
        ])
    }

    fn run_names(&self) -> impl Iterator<Item = String> {
        (1..=self.runs.len()).map(|number| format!("run {number}"))
    }

    fn run_table(&self) -> Table {
        let rows = self.runs.iter().zip(1..).map(|(run, number): (_, usize)| {
            vec![
                number.to_string(),
                run.name.clone(),
                run.setup.title(),
                text::verdict(run.verdict).into(),
            ]
        });
        Table::of_words(&["run", "path", "tested", "verdict"], rows)
    }

    fn change_table(&self) -> Table {
        let rows = self.verdict_changes.iter().map(|change| {
            let verdicts =
                change.verdicts.iter().map(|each| each.map_or("not run", text::verdict).into());
            [change.scenario.clone()].into_iter().chain(verdicts).collect()
        });
        Table::new(&["scenario"], self.run_names(), rows)
    }

    fn trend_table(&self) -> Table {
        let median = |summary: &Option<PhaseSummary>| match summary {
            Some(summary) => format!("{} ({})", text::duration(summary.p50), summary.samples),
            None => "none".into(),
        };
        let rows = self.trends.iter().map(|trend| {
            let change = trend.change_percent.map(|percent| format!("{percent:+.0}%"));
            let words = [trend.phase.name().into(), trend.basis.name().into()].into_iter();
            words.chain(trend.runs.iter().map(median)).chain([change.unwrap_or_default()]).collect()
        });
        Table::new(&["phase", "basis"], self.run_names().chain(["change".into()]), rows)
    }
}

/// The scenarios of one run whose repetitions disagree.
pub(crate) fn flaky_within(report: &Report) -> Table {
    flake_table(&flakes(&[report]))
}

fn flake_table(flakes: &[Flake]) -> Table {
    let row = |flake: &Flake| {
        vec![
            flake.scenario.clone(),
            flake.tested.clone(),
            format!("{} of {}", flake.held, flake.ran),
        ]
    };
    Table::new(&["scenario", "tested"], ["held"], flakes.iter().map(row))
}

fn verdict_changes(reports: &[&Report]) -> Vec<VerdictChange> {
    let runs: Vec<_> = reports.iter().map(|report| verdicts_by_name(&report.scenarios)).collect();
    let names: BTreeSet<_> = runs.iter().flat_map(BTreeMap::keys).collect();
    let change = |name: &&str| VerdictChange {
        scenario: name.to_string(),
        verdicts: runs.iter().map(|run| run.get(name).copied()).collect(),
    };
    let differs =
        |change: &VerdictChange| change.verdicts.iter().any(|each| *each != change.verdicts[0]);
    names.into_iter().map(change).filter(differs).collect()
}

fn flakes(reports: &[&Report]) -> Vec<Flake> {
    let mut tallies = BTreeMap::<_, (usize, usize)>::new();
    for report in reports {
        for scenario in
            report.scenarios.iter().filter(|each| each.started.is_some() && !each.cut_short)
        {
            let (held, ran) =
                tallies.entry((scenario.name.clone(), report.setup.title())).or_default();
            *held += usize::from(scenario.verdict == Verdict::Held);
            *ran += 1;
        }
    }
    let all = tallies.into_iter().map(|((scenario, tested), (held, ran))| Flake {
        scenario,
        tested,
        held,
        ran,
    });
    all.filter(|flake| (1..flake.ran).contains(&flake.held)).collect()
}

fn trends(reports: &[&Report]) -> Vec<Trend> {
    let summaries = reports.iter().flat_map(|report| &report.phases);
    let keys: BTreeSet<_> = summaries.map(|each| (each.phase, each.basis)).collect();
    let trend = |(phase, basis)| {
        let summary = |report: &&Report| {
            report.phases.iter().find(|each| (each.phase, each.basis) == (phase, basis)).cloned()
        };
        let runs: Vec<_> = reports.iter().map(summary).collect();
        let mut known = reports
            .iter()
            .zip(&runs)
            .filter_map(|(report, run)| Some((&report.setup, run.as_ref()?.p50)));
        let change_percent =
            known.next().zip(known.next_back()).and_then(|((setup, first), (other, last))| {
                (first > 0.0 && setup.difference(other).is_none())
                    .then(|| 100.0 * (last / first - 1.0))
            });
        Trend { phase, basis, runs, change_percent }
    };
    keys.into_iter().filter(|(_, basis)| basis.is_typical()).map(trend).collect()
}

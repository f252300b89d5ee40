//! A run's result as data, which every format renders and `report.json` holds.

mod profile;
pub mod rehearsal;
mod scenario;
mod schema;
mod setup;
mod watch;
mod watch_troubles;

use std::{collections::BTreeMap, io, path::Path};

use jiff::Timestamp;
use plumbline_history::{History, ScenarioInfo};
use plumbline_invariants::Verdict;
use plumbline_troubles::Trouble;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use profile::{ProfileReport, ProfileResult};
use rehearsal::Rehearsal;
pub use scenario::ScenarioReport;
pub use setup::{Host, Setup};

use crate::{
    PhaseSummary, RunError, RunFolder, Span, folder, formats,
    stored::{self, Stored},
    text,
};

const NOTHING_RAN: &str = "no scenario ran";

/// The result of a Plumbline run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The worst of its scenarios'. A run in which none ran is an error.
    pub verdict: Verdict,
    /// The version of Plumbline that judged the run.
    pub plumbline: String,
    pub setup: Setup,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    /// Failures of the run as a whole, such as an environment that did not start, or leaked.
    pub errors: Vec<String>,
    pub profiles: Vec<ProfileReport>,
    /// Only phases that have samples.
    pub phases: Vec<PhaseSummary>,
    pub scenarios: Vec<ScenarioReport>,
    /// Scenarios that exist, but that the run did not choose. Absent if it did not list them.
    pub not_run: Option<Vec<String>>,
    /// Only `plumbline rehearse` gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rehearsal: Option<Rehearsal>,
}

impl Stored for Report {
    const FORMAT: &str = "plumbline-report";
}

impl Report {
    /// Judges the histories as they are on disk, and refuses a folder that is not whole.
    pub fn of(folder: &RunFolder) -> Result<Self, RunError> {
        Self::of_some(folder, None)
    }

    /// Judges one scenario of a run that other processes may still be adding to.
    pub fn of_scenario(folder: &RunFolder, name: &str) -> Result<Self, RunError> {
        Self::of_some(folder, Some(name))
    }

    fn of_some(folder: &RunFolder, only: Option<&str>) -> Result<Self, RunError> {
        let contents = folder.contents(only)?;
        let unfinished = contents.unfinished();
        let mut errors = contents.errors;
        let mut setup = Setup::default();
        let (mut scenarios, mut rehearsal) = (Vec::new(), None);
        for execution in contents.executions {
            let place = execution.folder.clone();
            let (mut report, own) = ScenarioReport::with_setup(execution)?;
            rehearsal = Rehearsal::judge(&place, &mut report)?.or(rehearsal);
            errors.extend(setup.conflict(&own).filter(|conflict| !errors.contains(conflict)));
            setup = setup.or(own);
            scenarios.push(report);
        }
        let mut report = Self::assemble(setup, scenarios, errors, contents.catalogue.as_deref());
        report.rehearsal = rehearsal;
        // As with a history that stops early, nothing is known to have gone wrong.
        if let Some(unfinished) = unfinished {
            report.verdict = report.verdict.max(Verdict::Inconclusive);
            report.errors.push(unfinished);
        }
        Ok(report)
    }

    /// Judges a history that belongs to no run, such as one made from logs.
    pub fn of_history(name: &str, history: &History) -> Self {
        let scenario = ScenarioReport::of_history(name, history);
        Self::assemble(Setup::recorded(&history.header), vec![scenario], Vec::new(), None)
    }

    /// Judges a run's folder again, or reads a `report.json` that has no histories beside it.
    pub fn open(path: &Path) -> Result<Self, RunError> {
        if path.is_file() {
            return Self::load(path);
        }
        let json = path.join(formats::JSON);
        match RunFolder::open(path) {
            Err(RunError::NotARun { .. }) if json.is_file() => Self::load(&json),
            folder => Self::of(&folder?),
        }
    }

    /// Writes every format.
    pub fn write(&self, folder: impl AsRef<Path>) -> io::Result<()> {
        let folder = folder.as_ref();
        folder::create_folder(folder)?;
        // If one write fails, no file of an earlier verdict may stay.
        formats::ALL.iter().try_for_each(|(name, _)| folder::remove_file(&folder.join(name)))?;
        (formats::ALL.iter())
            .try_for_each(|(name, render)| stored::replace(&folder.join(name), &render(self)))
    }

    fn assemble(
        setup: Setup,
        mut scenarios: Vec<ScenarioReport>,
        mut errors: Vec<String>,
        catalogue: Option<&[ScenarioInfo]>,
    ) -> Self {
        scenarios.sort_by(|a, b| (&a.name, a.repetition).cmp(&(&b.name, b.repetition)));
        let verdicts = verdicts_by_name(&scenarios);
        let worst = verdicts.values().copied().max().unwrap_or(Verdict::Skipped);
        if worst == Verdict::Skipped && errors.is_empty() {
            errors.push(NOTHING_RAN.into());
        }
        let not_run = catalogue.map(|all| {
            let names = all.iter().map(|info| info.name.clone());
            names.filter(|name| !verdicts.contains_key(name.as_str())).collect()
        });
        Self {
            verdict: if errors.is_empty() { worst } else { worst.max(Verdict::Error) },
            plumbline: env!("CARGO_PKG_VERSION").into(),
            setup,
            started: scenarios.iter().filter_map(|scenario| scenario.started).min(),
            finished: scenarios.iter().filter_map(|scenario| scenario.finished).max(),
            errors,
            profiles: ProfileReport::all(&scenarios, catalogue),
            phases: PhaseSummary::all(scenarios.iter().flat_map(|each| each.timings.spans())),
            not_run,
            rehearsal: None,
            scenarios,
        }
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = &Span> {
        self.scenarios.iter().flat_map(|scenario| scenario.timings.spans())
    }

    /// Its errors, but for those that judging found.
    pub(crate) fn recorded_errors(&self) -> impl Iterator<Item = &String> {
        self.errors.iter().filter(|it| *it != NOTHING_RAN && !it.starts_with(setup::CONFLICT))
    }

    fn seconds(&self) -> Option<f64> {
        Some(text::seconds_between(self.started?, self.finished?))
    }

    /// The scenarios that did not hold, the worst first.
    pub(crate) fn failures(&self) -> Vec<&ScenarioReport> {
        let mut failures: Vec<_> = self.scenarios.iter().filter(|s| s.needs_attention()).collect();
        failures.sort_by_key(|scenario| std::cmp::Reverse(scenario.verdict));
        failures
    }

    /// The one history that this report is of, if it belongs to no run.
    pub(crate) fn lone_history(&self) -> Option<&ScenarioReport> {
        self.scenarios.first().filter(|scenario| scenario.folder.is_none())
    }

    /// Those that the report opens with. A scenario's own stand with its failure.
    pub(crate) fn troubles(&self) -> &[Trouble] {
        let evidence = self.scenarios.iter().find(|scenario| scenario.unscripted);
        evidence.map_or(&[], |scenario| &scenario.troubles)
    }

    /// How many scenarios had each verdict that occurs, the worst first.
    pub(crate) fn counts(&self) -> Vec<(Verdict, usize)> {
        counted(self.scenarios.iter().map(|scenario| scenario.verdict))
    }

    /// Such as `1 violated, 12 held in 3 min 20 s`.
    pub(crate) fn tally(&self) -> String {
        let in_words = |counts: Vec<(Verdict, usize)>| {
            let count = |(verdict, count)| format!("{count} {}", text::verdict(verdict));
            counts.into_iter().map(count).collect::<Vec<_>>().join(", ")
        };
        let troubles = self.troubles().iter().filter(|it| it.needs_attention()).count();
        let troubles = (troubles > 0).then(|| text::count(troubles, "trouble") + ", ");
        let rest = match (self.lone_history(), self.seconds()) {
            (Some(lone), _) if lone.findings.is_empty() => "no findings".into(),
            (Some(lone), _) => {
                let verdicts = lone
                    .findings
                    .iter()
                    .map(|each| if each.expected { Verdict::Held } else { each.verdict });
                format!(
                    "{} ({})",
                    text::count(lone.findings.len(), "finding"),
                    in_words(counted(verdicts))
                )
            }
            (None, Some(seconds)) if let Some(rehearsal) = &self.rehearsal => {
                let found = match rehearsal.harms().join(", ") {
                    harms if !harms.is_empty() => harms,
                    _ if self.verdict == Verdict::Held => "no harm found".into(),
                    _ => "not all is shown".into(),
                };
                format!("{found}, in {}", text::duration(seconds))
            }
            _ if self.scenarios.is_empty() => "no scenarios".into(),
            (None, Some(seconds)) => {
                format!("{} in {}", in_words(self.counts()), text::duration(seconds))
            }
            (None, None) => in_words(self.counts()),
        };
        troubles.unwrap_or_default() + &rest
    }
}

fn counted(verdicts: impl Iterator<Item = Verdict>) -> Vec<(Verdict, usize)> {
    let mut counts = BTreeMap::new();
    verdicts.for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    counts.into_iter().rev().collect()
}

/// Each scenario's worst verdict over its repetitions.
pub(crate) fn verdicts_by_name<'a>(
    scenarios: impl IntoIterator<Item = &'a ScenarioReport>,
) -> BTreeMap<&'a str, Verdict> {
    let mut verdicts = BTreeMap::new();
    for scenario in scenarios {
        let worst = verdicts.entry(scenario.name.as_str()).or_insert(scenario.verdict);
        *worst = scenario.verdict.max(*worst);
    }
    verdicts
}

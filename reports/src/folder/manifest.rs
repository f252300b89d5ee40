//! What a run's folder must hold, and whether the run is complete.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use jiff::Timestamp;
use plumbline_history::{History, Record};
use plumbline_invariants::Verdict;
use serde::{Deserialize, Serialize};

use super::{
    RunFolder,
    scenario::{earlier_repetition, folder_name},
};
use crate::{Report, RunError, ScenarioReport, formats, stored::Stored};

pub(super) const MANIFEST: &str = "run-manifest.json";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub state: State,
    /// The scenarios whose own test processes have begun, and have not ended in good order.
    pub running: BTreeSet<String>,
    /// By the names of their folders.
    pub scenarios: BTreeMap<String, ExpectedHistory>,
    /// How many failures of the whole run were recorded.
    pub errors: usize,
    pub has_catalogue: bool,
    /// The folder has no manifest, so this is what its other files show.
    #[serde(skip)]
    pub is_inferred: bool,
}

impl Stored for Manifest {
    const FORMAT: &str = "plumbline-manifest";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// A run or a merge has taken the folder over, and what it holds is still an earlier run's.
    Starting,
    Running,
    #[default]
    Complete,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ExpectedHistory {
    /// The scenario may yet run, or be running.
    Unknown,
    Absent,
    AtLeast(Extent),
}

/// Tells a history from any other, and from a part of itself, whatever gzip or an editor did to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    started: Option<Timestamp>,
    finished: Option<Timestamp>,
    records: usize,
}

impl Extent {
    pub fn of(history: &History) -> Self {
        history.records.iter().fold(Self::default(), Self::with)
    }

    pub fn with(self, next: &Record) -> Self {
        let (started, finished) = (self.started.or(Some(next.at)), Some(next.at));
        Self { started, finished, records: self.records + 1 }
    }

    /// How `found` falls short of this.
    pub fn shortfall(&self, found: &Self) -> Option<&'static str> {
        if self.started.is_some() && found.started.is_some() && self.started != found.started {
            Some("it is not the history that this run recorded")
        } else if found.finished < self.finished || found.records < self.records {
            Some("it has lost records since this run wrote it")
        } else {
            None
        }
    }

    /// Without a manifest, a test that ran again leaves the report stale. That is harmless unless
    /// a failure would vanish.
    fn reported(scenario: &ScenarioReport) -> Option<Self> {
        let started = scenario.started?;
        Some(match scenario.verdict {
            Verdict::Held => Self::default(),
            _ => Self { started: Some(started), finished: scenario.finished, records: 0 },
        })
    }
}

impl Manifest {
    /// The stored manifest, or else an inferred one, with what the folder's report adds to it.
    pub fn of(run: &RunFolder) -> Result<Self, RunError> {
        let path = run.path.join(MANIFEST);
        let mut manifest = if path.exists() { Self::load_part(&path)? } else { Self::infer(run)? };
        let has_unknowns = manifest.scenarios.values().any(|it| *it == ExpectedHistory::Unknown);
        if (manifest.is_inferred || has_unknowns)
            && let Ok(report) = Report::load(&run.path.join(formats::JSON))
        {
            manifest.add_reported(&report);
        }
        Ok(manifest)
    }

    fn infer(run: &RunFolder) -> Result<Self, RunError> {
        let names = run.scenario_folders()?.into_iter().map(|folder| folder.name());
        let names = names.flat_map(|name| earlier_repetition(&name).into_iter().chain([name]));
        Ok(Self {
            scenarios: names.map(|name| (name, ExpectedHistory::Unknown)).collect(),
            errors: run.error_files()?.len(),
            is_inferred: true,
            ..Self::default()
        })
    }

    fn add_reported(&mut self, report: &Report) {
        if report.lone_history().is_some() {
            return;
        }
        for scenario in &report.scenarios {
            let name = folder_name(&scenario.name, scenario.repetition);
            let expected = self.scenarios.entry(name).or_insert(ExpectedHistory::Unknown);
            if let (ExpectedHistory::Unknown, Some(extent)) =
                (*expected, Extent::reported(scenario))
            {
                *expected = ExpectedHistory::AtLeast(extent);
            }
        }
        if self.is_inferred {
            self.errors = self.errors.max(report.recorded_errors().count());
            self.has_catalogue = report.not_run.is_some();
        }
    }
}

impl RunFolder {
    /// Changes the folder and its manifest in one turn, and removes the reports that this outdates.
    pub(super) fn update<T>(
        &self,
        change: impl FnOnce(&mut Manifest) -> io::Result<T>,
    ) -> io::Result<T> {
        let _turn = self.take_turn();
        let mut manifest = Manifest::of(self).map_err(io::Error::other)?;
        let result = change(&mut manifest)?;
        manifest.save(&self.path.join(MANIFEST))?;
        self.remove_reports().map(|()| result)
    }
}

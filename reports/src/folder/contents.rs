//! Reads a run's folder, and refuses one that does not hold what its manifest lists.

use std::path::Path;

use plumbline_history::{Header, History, HistoryReader, ReadError, ScenarioInfo};

use super::{
    CATALOGUE, Catalogue, ERRORS, Plan, RecordedError, RunFolder, SCENARIOS, ScenarioFolder,
    manifest::{ExpectedHistory, Extent, MANIFEST, Manifest, State},
    scenario::{PLAN, folder_name, gzipped},
};
use crate::{RunError, Setup, stored::Stored, text};

pub(crate) struct Contents {
    pub executions: Vec<Execution>,
    pub errors: Vec<String>,
    pub catalogue: Option<Vec<ScenarioInfo>>,
    pub(super) state: State,
    pub(super) running: Vec<String>,
}

/// One repetition of a scenario.
pub(crate) struct Execution {
    pub folder: ScenarioFolder,
    pub plan: Plan,
    expected: ExpectedHistory,
}

pub(crate) enum Recorded {
    Nothing,
    /// As a kill or a full disk can leave it.
    Unreadable(ReadError),
    History(Box<History>),
    /// A history of any length, which is known to be readable and has not been kept.
    Watch(Box<Header>, Extent),
}

impl RunFolder {
    /// All of the run, or `only` one scenario, while other processes may be writing theirs.
    pub(crate) fn contents(&self, only: Option<&str>) -> Result<Contents, RunError> {
        let mut manifest = Manifest::of(self)?;
        self.refuse_superseded(&manifest)?;
        let parent = self.path.join(SCENARIOS);
        let is_chosen = |folder: &ScenarioFolder| only.is_none_or(|name| folder.is_of(name));
        let is_complete = manifest.state == State::Complete && manifest.running.is_empty();
        for folder in self.scenario_folders()?.into_iter().filter(is_chosen) {
            if is_complete && !manifest.scenarios.contains_key(&folder.name()) {
                let why = "the run did not plan it; remove it, and join runs with `report --merge`";
                return Err(RunError::refused(folder.path(), why));
            }
            manifest.scenarios.entry(folder.name()).or_insert(ExpectedHistory::Unknown);
        }
        let mut executions = Vec::new();
        for (name, &expected) in &manifest.scenarios {
            let folder = ScenarioFolder::at(parent.join(name));
            if is_chosen(&folder) {
                executions.push(Execution::open(folder, expected)?);
            }
        }
        if manifest.is_inferred && executions.iter().any(|each| each.plan.in_manifest) {
            return Err(lost(&self.path.join(MANIFEST)));
        }
        let running = manifest.running.iter().filter(|name| only.is_none_or(|only| only == *name));
        Ok(Contents {
            executions,
            errors: self.errors(&manifest)?,
            catalogue: self.catalogue(&manifest)?,
            state: if only.is_some() { State::Complete } else { manifest.state },
            running: running.cloned().collect(),
        })
    }

    pub(super) fn refuse_superseded(&self, manifest: &Manifest) -> Result<(), RunError> {
        let why = "the last run or merge into it did not start, so it holds no current result; \
                   run that again, or remove the folder";
        match manifest.state {
            State::Starting => Err(RunError::refused(&self.path, why)),
            State::Running | State::Complete => Ok(()),
        }
    }

    fn errors(&self, manifest: &Manifest) -> Result<Vec<String>, RunError> {
        let files = self.error_files()?;
        if files.len() < manifest.errors {
            let recorded = text::count(manifest.errors, "failure");
            let what = format!("the run recorded {recorded} there, and {} remain", files.len());
            return Err(RunError::not_whole(&self.path.join(ERRORS), &what));
        }
        files.iter().map(|path| Ok(RecordedError::load_part(path)?.message)).collect()
    }

    fn catalogue(&self, manifest: &Manifest) -> Result<Option<Vec<ScenarioInfo>>, RunError> {
        let path = self.path.join(CATALOGUE);
        match path.exists() {
            true => Ok(Some(Catalogue::load_part(&path)?.scenarios)),
            false if manifest.has_catalogue => Err(lost(&path)),
            false => Ok(None),
        }
    }
}

impl Contents {
    /// What has begun and not ended, in words.
    pub fn unfinished(&self) -> Option<String> {
        let what = match (self.state, &self.running[..]) {
            (State::Complete, []) => return None,
            (State::Complete, names) => format!("the test of {}", text::some_of(names)),
            _ => "the run or merge".into(),
        };
        Some(format!("{what} did not finish: it failed, was killed, or is still going"))
    }
}

impl Execution {
    fn open(folder: ScenarioFolder, expected: ExpectedHistory) -> Result<Self, RunError> {
        let path = folder.path().join(PLAN);
        if !path.is_file() {
            return Err(lost(if folder.path().is_dir() { &path } else { folder.path() }));
        }
        let plan = Plan::load_part(&path)?;
        let (name, repetition) = (&plan.planned.scenario.name, plan.planned.repetition);
        if folder_name(name, repetition) != folder.name() {
            let what = format!("it is the plan of {}, repetition {repetition}", text::line(name));
            return Err(RunError::not_whole(&path, &what));
        }
        Ok(Self { folder, plan, expected })
    }

    /// Refuses any history but its own, whole.
    pub fn history(&self) -> Result<Recorded, RunError> {
        let path = self.folder.history();
        let recorded = Recorded::at(&path)?;
        let fault = match (&recorded, self.expected) {
            (Recorded::Nothing, ExpectedHistory::AtLeast(_)) => return Err(lost(&path)),
            (Recorded::Unreadable(_), ExpectedHistory::AtLeast(_)) => None,
            (Recorded::Nothing | Recorded::Unreadable(_), _) => return Ok(recorded),
            (Recorded::History(history), _) => self.mismatch(&history.header, &Extent::of(history)),
            (Recorded::Watch(header, extent), _) => self.mismatch(header, extent),
        };
        match (fault, recorded) {
            (Some(what), _) => Err(RunError::not_whole(&path, &text::line(&what))),
            (None, Recorded::Unreadable(cause)) => Err(cause.into()),
            (None, recorded) => Ok(recorded),
        }
    }

    fn mismatch(&self, header: &Header, found: &Extent) -> Option<String> {
        let planned = &self.plan.planned;
        let name = header.scenario.as_ref().map(|scenario| &*scenario.name);
        if name != Some(&planned.scenario.name) {
            let name = name.unwrap_or("no scenario");
            return Some(format!("it is the history of {name}, not of {}", planned.scenario.name));
        }
        if let Some(conflict) = Setup::planned(&self.plan).conflict(&Setup::recorded(header)) {
            return Some(conflict);
        }
        match self.expected {
            ExpectedHistory::AtLeast(extent) => extent.shortfall(found),
            ExpectedHistory::Unknown if planned.skipped.is_none() => None,
            _ => Some("the scenario did not run, so it is the history of another run"),
        }
        .map(String::from)
    }
}

impl Recorded {
    pub(super) fn at(path: &Path) -> Result<Self, RunError> {
        if !path.exists() {
            return Ok(Self::Nothing);
        }
        match Self::read(path) {
            Ok(recorded) => Ok(recorded),
            Err(newer @ ReadError::Newer { .. }) => Err(newer.into()),
            Err(large) if large.is_past_limit() => Err(large.into()),
            Err(unreadable) => Ok(Self::Unreadable(unreadable)),
        }
    }

    fn read(path: &Path) -> Result<Self, ReadError> {
        let mut reader = HistoryReader::open(path)?;
        if !reader.header.watch {
            return Ok(Self::History(reader.into_history()?.into()));
        }
        let extent =
            reader.try_fold(Extent::default(), |extent, it| it.map(|it| extent.with(&it)))?;
        Ok(Self::Watch(reader.header.into(), extent))
    }

    /// What a later reader must find.
    pub(super) fn expected(&self) -> ExpectedHistory {
        match self {
            Self::Nothing => ExpectedHistory::Absent,
            Self::Unreadable(_) => ExpectedHistory::Unknown,
            Self::History(history) => ExpectedHistory::AtLeast(Extent::of(history)),
            Self::Watch(_, extent) => ExpectedHistory::AtLeast(*extent),
        }
    }
}

fn lost(path: &Path) -> RunError {
    match gzipped(path).exists() {
        true => RunError::refused(path, "it was gzipped, and only histories may be; gunzip it"),
        false => RunError::not_whole(path, "it was part of the run, and is missing"),
    }
}

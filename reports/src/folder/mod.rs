//! A run on disk. Separate processes can add to one run: each writes files of its own, and they
//! take turns at the manifest, which lists them all.

mod contents;
mod lock;
mod manifest;
mod merge;
mod scenario;
mod writer;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use plumbline_history::ScenarioInfo;
use serde::{Deserialize, Serialize};

pub(crate) use contents::{Execution, Recorded};
pub use lock::FolderLock;
use manifest::{ExpectedHistory, MANIFEST};
pub(crate) use scenario::Plan;
pub use scenario::{Planned, ScenarioFolder};
pub use writer::RunWriter;

use crate::{
    Host, Report, RunError, formats,
    stored::{Stored, failed},
};

const SCENARIOS: &str = "scenarios";
const ERRORS: &str = "errors";
const CATALOGUE: &str = "catalogue.json";

#[derive(Clone, Debug)]
pub struct RunFolder {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct RecordedError {
    message: String,
}

impl Stored for RecordedError {
    const FORMAT: &str = "plumbline-error";
}

#[derive(Serialize, Deserialize)]
struct Catalogue {
    scenarios: Vec<ScenarioInfo>,
}

impl Stored for Catalogue {
    const FORMAT: &str = "plumbline-catalogue";
}

impl RunFolder {
    /// Keeps whatever the folder already holds.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        create_folder(&path.join(SCENARIOS))?;
        Ok(Self { path: path.into() })
    }

    /// Only tells a run from what is none. Whether it is whole shows when it is read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, RunError> {
        let folder = Self { path: path.as_ref().into() };
        fs::metadata(&folder.path).map_err(RunError::io(&folder.path))?;
        // Rendering again must not overwrite what a newer Plumbline wrote.
        if let Err(newer @ RunError::Newer { .. }) =
            Report::readable_bytes(&folder.path.join(formats::JSON))
        {
            return Err(newer);
        }
        let has_lost_all = || {
            folder.path.join(SCENARIOS).is_dir()
                && Report::load(&folder.path.join(formats::JSON))
                    .is_ok_and(|report| report.lone_history().is_none())
        };
        let is_a_run = folder.path.join(MANIFEST).exists()
            || !folder.scenario_folders()?.is_empty()
            || !folder.error_files()?.is_empty()
            || has_lost_all();
        if !is_a_run {
            return Err(RunError::NotARun { path: folder.path });
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Notes that a scenario is due, and removes what an earlier attempt at it left.
    pub fn plan(&self, planned: &Planned) -> io::Result<ScenarioFolder> {
        Ok(self.plan_all(std::slice::from_ref(planned))?.remove(0))
    }

    /// As [`RunFolder::plan`] for each, with one change to the manifest.
    #[doc(hidden)]
    pub fn plan_all(&self, all: &[Planned]) -> io::Result<Vec<ScenarioFolder>> {
        let host = Host::current();
        self.add_plans(all.iter().map(|planned| (planned.clone(), host.clone())))
    }

    fn add_plans(
        &self,
        plans: impl Iterator<Item = (Planned, Host)>,
    ) -> io::Result<Vec<ScenarioFolder>> {
        self.update(|manifest| {
            let add = |(planned, host)| {
                let plan = Plan { planned, host, in_manifest: true };
                let folder = ScenarioFolder::create(&self.path.join(SCENARIOS), &plan)?;
                manifest.scenarios.insert(folder.name(), ExpectedHistory::Unknown);
                Ok(folder)
            };
            plans.map(add).collect()
        })
    }

    /// Notes every scenario that exists, chosen or not. Without this no profile counts as whole.
    pub fn record_catalogue(&self, scenarios: &[ScenarioInfo]) -> io::Result<()> {
        self.update(|manifest| {
            manifest.has_catalogue = true;
            Catalogue { scenarios: scenarios.to_vec() }.save(&self.path.join(CATALOGUE))
        })
    }

    /// Notes a failure of the whole run, such as an environment that did not start, or leaked.
    pub fn record_error(&self, message: impl Into<String>) -> io::Result<()> {
        let folder = self.path.join(ERRORS);
        create_folder(&folder)?;
        let now = jiff::Timestamp::now().as_nanosecond();
        let name = format!("{now}-{:08x}.json", fastrand::u32(..));
        self.update(|manifest| {
            manifest.errors += 1;
            RecordedError { message: message.into() }.save(&folder.join(name))
        })
    }

    /// Judges the run and writes every format into it. Processes take turns, so the report that
    /// stays is of the latest state. A folder that is not whole is refused, and left as it is.
    pub fn write_report(&self) -> Result<Report, RunError> {
        let _turn = self.take_turn();
        let report = Report::of(self)?;
        report.write(&self.path).map_err(RunError::Write)?;
        Ok(report)
    }

    /// Removes an earlier run, and nothing else that the folder holds.
    pub fn clear(&self) -> io::Result<()> {
        let _turn = self.take_turn();
        self.remove_results()?;
        remove_file(&self.path.join(MANIFEST))
    }

    /// Every planned scenario, in the order of their folders' names.
    pub fn scenarios(&self) -> Result<Vec<ScenarioFolder>, RunError> {
        Ok(self.scenario_folders()?.into_iter().filter(ScenarioFolder::has_plan).collect())
    }

    /// Also those that have lost their plans.
    fn scenario_folders(&self) -> Result<Vec<ScenarioFolder>, RunError> {
        let paths = entries(&self.path.join(SCENARIOS))?;
        Ok(paths.into_iter().map(ScenarioFolder::at).filter(ScenarioFolder::is_ours).collect())
    }

    /// The lock on the run's own folder is for whoever writes it, and lasts as long as they do.
    fn take_turn(&self) -> FolderLock {
        FolderLock::wait_for(&self.path.join(SCENARIOS))
    }

    fn remove_results(&self) -> io::Result<()> {
        self.remove_reports()?;
        let scenarios = self.scenario_folders().map_err(io::Error::other)?;
        let mut own: Vec<_> = scenarios.iter().map(|folder| folder.path().to_owned()).collect();
        own.extend(self.error_files().map_err(io::Error::other)?);
        own.extend(Some(self.path.join(CATALOGUE)).filter(|path| is_a::<Catalogue>(path)));
        own.iter().try_for_each(|path| remove(path))
    }

    fn remove_reports(&self) -> io::Result<()> {
        if !is_a::<Report>(&self.path.join(formats::JSON)) {
            return Ok(());
        }
        formats::ALL.iter().rev().try_for_each(|(name, _)| remove_file(&self.path.join(name)))
    }

    /// Told by their names, so that a damaged one is still found.
    fn error_files(&self) -> Result<Vec<PathBuf>, RunError> {
        let is_ours = |path: &PathBuf| {
            let name = file_name(path);
            let parts = name.strip_suffix(".json").and_then(|stem| stem.split_once('-'));
            parts.is_some_and(|(time, salt)| {
                time.len() >= 19 && time.parse::<u128>().is_ok() && salt.len() == 8
            })
        };
        Ok(entries(&self.path.join(ERRORS))?.into_iter().filter(is_ours).collect())
    }
}

fn is_a<T: Stored>(path: &Path) -> bool {
    matches!(T::readable_bytes(path), Ok(_) | Err(RunError::Newer { .. }))
}

/// Sorted, and empty for a folder that does not exist.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, RunError> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut paths = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
        .map_err(RunError::io(folder))?;
    paths.sort();
    Ok(paths)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path).map_err(|cause| failed("create", path, cause))
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() { removed(path, fs::remove_dir_all(path)) } else { remove_file(path) }
}

pub(crate) fn remove_file(path: &Path) -> io::Result<()> {
    removed(path, fs::remove_file(path))
}

fn removed(path: &Path, outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(failed("remove", path, cause)),
        _ => Ok(()),
    }
}

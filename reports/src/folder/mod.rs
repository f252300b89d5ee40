//! A run on disk. No file has two authors, so that separate processes can add to one run.

mod merge;
mod scenario;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use plumbline_history::ScenarioInfo;
use serde::{Deserialize, Serialize};

pub(crate) use scenario::Plan;
pub use scenario::{Planned, ScenarioFolder};

use crate::{
    Report, RunError, formats,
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

    pub fn open(path: impl AsRef<Path>) -> Result<Self, RunError> {
        let folder = Self { path: path.as_ref().into() };
        fs::metadata(&folder.path).map_err(RunError::io(&folder.path))?;
        // Rendering again must not overwrite what a newer Plumbline wrote.
        if let Err(newer @ RunError::Newer { .. }) =
            Report::readable_bytes(&folder.path.join(formats::JSON))
        {
            return Err(newer);
        }
        if folder.scenarios()?.is_empty() && folder.errors()?.is_empty() {
            return Err(RunError::NotARun { path: folder.path });
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Notes that a scenario is due, and removes what an earlier attempt at it left.
    pub fn plan(&self, planned: &Planned) -> io::Result<ScenarioFolder> {
        ScenarioFolder::create(&self.path.join(SCENARIOS), planned)
    }

    /// Notes every scenario that exists, chosen or not. Without this no profile counts as whole.
    pub fn record_catalogue(&self, scenarios: &[ScenarioInfo]) -> io::Result<()> {
        Catalogue { scenarios: scenarios.to_vec() }.save(&self.path.join(CATALOGUE))
    }

    /// Notes a failure of the whole run, such as an environment that did not start, or leaked.
    pub fn record_error(&self, message: impl Into<String>) -> io::Result<()> {
        let folder = self.path.join(ERRORS);
        create_folder(&folder)?;
        let now = jiff::Timestamp::now().as_nanosecond();
        let name = format!("{now}-{:08x}.json", fastrand::u32(..));
        RecordedError { message: message.into() }.save(&folder.join(name))
    }

    /// Judges the run and writes every format into it. Processes take turns, so the report that
    /// stays is of the latest state.
    pub fn write_report(&self) -> Result<Report, RunError> {
        let lock = fs::File::open(&self.path).and_then(|folder| folder.lock().map(|()| folder));
        let report = Report::of(self)?;
        report.write(&self.path).map_err(RunError::Write)?;
        // Some network file systems cannot lock a folder, and a lone process needs no lock.
        drop(lock);
        Ok(report)
    }

    /// Removes an earlier run, and nothing else that the folder holds.
    pub fn clear(&self) -> io::Result<()> {
        let scenarios = self.scenarios().map_err(io::Error::other)?;
        let errors = self.error_files().map_err(io::Error::other)?;
        let mut own: Vec<_> = scenarios.iter().map(|folder| folder.path().to_owned()).collect();
        own.extend(errors);
        own.extend(Some(self.path.join(CATALOGUE)).filter(|path| is_a::<Catalogue>(path)));
        if is_a::<Report>(&self.path.join(formats::JSON)) {
            own.extend(formats::ALL.map(|(name, _)| self.path.join(name)));
        }
        own.iter().try_for_each(|path| remove(path))
    }

    /// Every planned scenario, in the order of their folders' names.
    pub fn scenarios(&self) -> Result<Vec<ScenarioFolder>, RunError> {
        let paths = entries(&self.path.join(SCENARIOS))?;
        Ok(paths.into_iter().filter_map(ScenarioFolder::at).collect())
    }

    pub(crate) fn errors(&self) -> Result<Vec<String>, RunError> {
        self.error_files()?.iter().map(|path| Ok(RecordedError::load(path)?.message)).collect()
    }

    pub(crate) fn catalogue(&self) -> Result<Option<Vec<ScenarioInfo>>, RunError> {
        let path = self.path.join(CATALOGUE);
        path.exists().then(|| Ok(Catalogue::load(&path)?.scenarios)).transpose()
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

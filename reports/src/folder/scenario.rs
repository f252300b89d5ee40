use std::{
    io,
    path::{Path, PathBuf},
};

use plumbline_history::{Autoscaler, EnvironmentInfo, HistoryReader, ScenarioInfo};
use serde::{Deserialize, Serialize};

use super::{SCENARIOS, create_folder, entries, file_name, remove};
use crate::{
    Host, RunError,
    stored::{self, Stored, UNFINISHED},
};

pub(super) const PLAN: &str = "planned.json";
const HISTORY: &str = "history.jsonl";
const DIAGNOSIS: &str = "diagnosis.txt";

/// What is known of a scenario before it starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    pub scenario: ScenarioInfo,
    /// Counts from 1.
    pub repetition: u32,
    /// Why it will not run.
    pub skipped: Option<String>,
    pub environment: EnvironmentInfo,
    pub autoscaler: Autoscaler,
    /// The program and arguments that run it again.
    pub rerun: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub planned: Planned,
    pub host: Host,
    /// Tells a run that has lost its manifest from one that never had one.
    #[serde(default)]
    pub in_manifest: bool,
}

impl Stored for Plan {
    const FORMAT: &str = "plumbline-planned-scenario";
}

/// Holds one execution of a scenario: its plan, its history and any evidence.
#[derive(Clone, Debug)]
pub struct ScenarioFolder {
    path: PathBuf,
}

impl ScenarioFolder {
    pub(super) fn create(parent: &Path, plan: &Plan) -> io::Result<Self> {
        let Planned { scenario, repetition, .. } = &plan.planned;
        let folder = Self::at(parent.join(folder_name(&scenario.name, *repetition)));
        create_folder(&folder.path)?;
        for path in entries(&folder.path).map_err(io::Error::other)? {
            if !is_internal(&path) {
                remove(&path)?;
            }
        }
        plan.save(&folder.path.join(PLAN))?;
        Ok(folder)
    }

    pub(super) fn at(path: PathBuf) -> Self {
        Self { path }
    }

    pub(super) fn name(&self) -> String {
        file_name(&self.path)
    }

    pub(super) fn has_plan(&self) -> bool {
        self.path.join(PLAN).is_file()
    }

    /// Whether a run wrote it, even if it has since lost its plan.
    pub(super) fn is_ours(&self) -> bool {
        self.has_plan()
            || gzipped(&self.path.join(PLAN)).is_file()
            || HistoryReader::open(&self.history()).is_ok_and(|it| it.header.scenario.is_some())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its history is, or is to be written.
    pub fn history(&self) -> PathBuf {
        let compressed = gzipped(&self.path.join(HISTORY));
        if compressed.exists() { compressed } else { self.path.join(HISTORY) }
    }

    pub(crate) fn is_of(&self, scenario: &str) -> bool {
        self.name().split('+').next() == Some(&escaped_name(scenario))
    }

    pub(crate) fn diagnosis(&self) -> Option<String> {
        let bytes = stored::read(&self.path.join(DIAGNOSIS)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Its path within the run, with forward slashes.
    pub(crate) fn relative_path(&self) -> String {
        format!("{SCENARIOS}/{}", self.name())
    }

    /// The paths of its history and evidence within it, with forward slashes.
    pub(crate) fn files(&self) -> Result<Vec<String>, RunError> {
        files_under(&self.path)
    }
}

fn files_under(folder: &Path) -> Result<Vec<String>, RunError> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        let name = file_name(&path);
        if path.is_symlink() || is_internal(&path) {
            continue;
        } else if path.is_dir() {
            files.extend(files_under(&path)?.into_iter().map(|file| format!("{name}/{file}")));
        } else if path.is_file() {
            files.push(name);
        }
    }
    Ok(files)
}

fn is_internal(path: &Path) -> bool {
    let name = file_name(path);
    name == PLAN || name.starts_with(UNFINISHED)
}

pub(super) fn gzipped(path: &Path) -> PathBuf {
    path.with_added_extension("gz")
}

pub(super) fn folder_name(scenario: &str, repetition: u32) -> String {
    repeated(&escaped_name(scenario), repetition)
}

/// The name of the folder that comes before this one, if it is of a repetition.
pub(super) fn earlier_repetition(folder: &str) -> Option<String> {
    let (name, repetition) = folder.split_once('+')?;
    let earlier = repetition.parse::<u32>().ok()?.checked_sub(1)?;
    (earlier > 0).then(|| repeated(name, earlier))
}

fn repeated(name: &str, repetition: u32) -> String {
    match repetition {
        1 => name.into(),
        repetition => format!("{name}+{repetition}"),
    }
}

/// CI artifacts refuse a colon in a name. Other characters are spelt out, so no two names meet.
fn escaped_name(scenario: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' => char::from(byte).to_string(),
        _ => format!("~{byte:02x}"),
    };
    let part = |part: &str| match part {
        "" => "~".to_owned(),
        _ => part.bytes().map(escape).collect(),
    };
    scenario.split("::").map(part).collect::<Vec<_>>().join(".")
}

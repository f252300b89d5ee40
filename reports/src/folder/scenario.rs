use std::{
    io,
    path::{Path, PathBuf},
};

use plumbline_history::{Autoscaler, EnvironmentInfo, ScenarioInfo};
use serde::{Deserialize, Serialize};

use super::{SCENARIOS, create_folder, entries, file_name, remove};
use crate::{
    Host, RunError,
    stored::{Stored, UNFINISHED},
};

const PLAN: &str = "planned.json";
const HISTORY: &str = "history.jsonl";
const COMPRESSED_HISTORY: &str = "history.jsonl.gz";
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

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub planned: Planned,
    pub host: Host,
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
    pub(super) fn create(parent: &Path, planned: &Planned) -> io::Result<Self> {
        let folder = Self { path: parent.join(folder_name(planned)) };
        create_folder(&folder.path)?;
        for path in entries(&folder.path).map_err(io::Error::other)? {
            if !is_internal(&path) {
                remove(&path)?;
            }
        }
        folder.save(&Plan { planned: planned.clone(), host: Host::current() })?;
        Ok(folder)
    }

    pub(super) fn at(path: PathBuf) -> Option<Self> {
        path.join(PLAN).is_file().then_some(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its history is, or is to be written.
    pub fn history(&self) -> PathBuf {
        let compressed = self.path.join(COMPRESSED_HISTORY);
        if compressed.exists() { compressed } else { self.path.join(HISTORY) }
    }

    pub(crate) fn is_of(&self, scenario: &str) -> bool {
        file_name(&self.path).split('+').next() == Some(&escaped_name(scenario))
    }

    pub(crate) fn plan(&self) -> Result<Plan, RunError> {
        Plan::load(&self.path.join(PLAN))
    }

    pub(super) fn save(&self, plan: &Plan) -> io::Result<()> {
        plan.save(&self.path.join(PLAN))
    }

    pub(crate) fn diagnosis(&self) -> Option<String> {
        let bytes = std::fs::read(self.path.join(DIAGNOSIS)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Its path within the run, with forward slashes.
    pub(crate) fn relative_path(&self) -> String {
        format!("{SCENARIOS}/{}", file_name(&self.path))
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

fn folder_name(planned: &Planned) -> String {
    match planned.repetition {
        1 => escaped_name(&planned.scenario.name),
        repetition => format!("{}+{repetition}", escaped_name(&planned.scenario.name)),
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

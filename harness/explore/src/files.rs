//! The files that `run --plan` takes: plans of faults, scenario files, and folders of both.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail, ensure};
use plumbline_runner::Runnable;
use plumbline_settings::{parse_any_version, read_text};
use plumbline_steps::{FORMAT_VERSION, ScenarioFile};
use plumbline_world::Scenario;
use serde::{Deserialize, de::IgnoredAny};

use crate::Plan;

pub struct PlanFile {
    /// 1 for a plan of faults, and 2 for a scenario file.
    pub version: u32,
    pub runnable: Runnable,
}

#[derive(Default, Deserialize)]
struct Outline {
    version: Option<u32>,
    steps: Option<IgnoredAny>,
}

impl PlanFile {
    /// A file, or the files of a folder other than manifests.
    pub fn read_all(path: &Path, catalogue: &[Scenario]) -> Result<Vec<Self>> {
        if !path.is_dir() {
            return Ok(vec![Self::read(
                path,
                Path::new(path.file_name().unwrap_or_default()),
                catalogue,
            )?]);
        }
        let mut files = BTreeMap::new();
        for file in ScenarioFile::candidates_in(path)? {
            if is_manifest(&read_text(&file)?) {
                continue;
            }
            let plan = Self::read(&file, file.strip_prefix(path)?, catalogue)?;
            let name = plan.runnable.info.name.clone();
            if let Some((other, _)) = files.insert(name.clone(), (file.clone(), plan)) {
                bail!(
                    "{} and {} would both run as {name}; rename one",
                    other.display(),
                    file.display()
                );
            }
        }
        ensure!(
            !files.is_empty(),
            "{} holds no plan; a plan is a .yaml file with `version: 2` and `steps`",
            path.display()
        );
        Ok(files.into_values().map(|(_, plan)| plan).collect())
    }

    /// It is named after `within`, its path in the folder.
    fn read(path: &Path, within: &Path, catalogue: &[Scenario]) -> Result<Self> {
        let (text, shown) = (read_text(path)?, path.display().to_string());
        ensure!(
            !is_manifest(&text),
            "{shown} holds manifests; apply them in a scenario file, or give them to `plumbline rehearse`"
        );
        let name = scenario_name(&within.with_extension("").to_string_lossy());
        let Outline { version, steps } = parse_any_version(&text, &shown)?;
        let (version, mut runnable) = match version.unwrap_or(1) {
            FORMAT_VERSION => {
                let script = ScenarioFile::load(&text, path)?;
                (FORMAT_VERSION, script.runnable(name.clone(), vec!["--plan".into(), shown]))
            }
            found if found > FORMAT_VERSION => bail!(
                "{shown} is of format version {found}, and this Plumbline reads up to version \
                 {FORMAT_VERSION}; upgrade Plumbline"
            ),
            _ if steps.is_some() => {
                bail!("{shown} has `steps`, so it needs `version: {FORMAT_VERSION}`; write that")
            }
            _ => (1, Plan::read(path, catalogue)?.runnable(path, catalogue)?),
        };
        runnable.info.name = name;
        Ok(Self { version, runnable })
    }
}

pub(crate) fn scenario_name(stem: &str) -> String {
    format!("plan::{}", stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// No plan has this key at its top.
fn is_manifest(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("apiVersion:"))
}

//! An autoscaler that can be started: a release's controller, or this binary as `reference`.

use std::{
    env,
    path::PathBuf,
    process::{self, ExitCode},
};

use anyhow::{Result, ensure};
use plumbline_control_plane::Crds;
use plumbline_history::Version;
use plumbline_process::{Launch, Output};
use plumbline_reference::{CRDS, DEFECT_VARIABLE, DEFECTS};

use crate::Release;

const REFERENCE_MARKER: &str = "--become-reference";

/// Call it first in every `main`. It never returns in a process that an environment started to be
/// a child's helper or the reference autoscaler.
pub fn run_if_helper() {
    plumbline_process::run_if_helper();
    if env::args_os().nth(1).is_some_and(|first| first == REFERENCE_MARKER) {
        process::exit(i32::from(plumbline_reference::main() != ExitCode::SUCCESS));
    }
}

pub(crate) struct Program {
    pub version: Option<Version>,
    pub crds: Crds,
    path: PathBuf,
    arguments: &'static [&'static str],
    defect: Option<String>,
}

impl Program {
    pub fn karpenter(release: &Release) -> Result<Self> {
        Ok(Self {
            version: Some(release.version()),
            path: release.controller()?,
            crds: release.crds()?,
            arguments: &[],
            defect: None,
        })
    }

    pub fn reference(defect: Option<&str>) -> Result<Self> {
        if let Some(defect) = defect {
            let known: Vec<_> = DEFECTS.iter().map(|known| known.name).collect();
            ensure!(
                known.contains(&defect),
                "no defect is named {defect:?}; choose from {}",
                known.join(", ")
            );
        }
        let mut crds = Crds::default();
        CRDS.iter().try_for_each(|yaml| crds.add(yaml))?;
        Ok(Self {
            version: None,
            crds,
            path: plumbline_process::own_binary()?,
            arguments: &[REFERENCE_MARKER],
            defect: defect.map(str::to_owned),
        })
    }

    pub fn launch(&self, output: Output) -> Launch {
        Launch::new(&self.path, output)
            .arguments(self.arguments)
            .variables(self.defect.iter().map(|defect| (DEFECT_VARIABLE, defect)))
    }
}

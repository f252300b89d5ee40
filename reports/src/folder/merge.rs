//! Joins the runs of CI partitions into one.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use super::{Plan, RunFolder, ScenarioFolder, create_folder};
use crate::{RunError, Setup};

type Execution = (ScenarioFolder, Plan);

impl RunFolder {
    /// Copies `parts` into `out`, in place of any earlier run there. A scenario that several parts
    /// ran keeps every result, as repetitions.
    pub fn merge(parts: &[Self], out: &Path) -> Result<Self, RunError> {
        refuse_overlap(parts, out)?;
        let scenarios = gather(parts)?;
        let merged = Self::create(out).map_err(RunError::io(out))?;
        merged.clear().map_err(RunError::io(out))?;
        for executions in scenarios.into_values() {
            for ((from, mut plan), repetition) in
                without_duplicates(executions).into_iter().zip(1..)
            {
                plan.planned.repetition = repetition;
                merged.copy(&from, &plan)?;
            }
        }
        let mut catalogue = BTreeMap::new();
        for part in parts {
            let scenarios = part.catalogue()?.unwrap_or_default();
            catalogue.extend(scenarios.into_iter().map(|info| (info.name.clone(), info)));
            for message in part.errors()? {
                merged.record_error(message).map_err(RunError::io(out))?;
            }
        }
        if !catalogue.is_empty() {
            let scenarios: Vec<_> = catalogue.into_values().collect();
            merged.record_catalogue(&scenarios).map_err(RunError::io(out))?;
        }
        Ok(merged)
    }

    fn copy(&self, from: &ScenarioFolder, plan: &Plan) -> Result<(), RunError> {
        let to = self.plan(&plan.planned).map_err(RunError::io(&self.path))?;
        to.save(plan).map_err(RunError::io(to.path()))?;
        for file in from.files()? {
            let (source, target) = (from.path().join(&file), to.path().join(&file));
            create_folder(target.parent().unwrap_or(to.path()))
                .and_then(|()| fs::copy(&source, &target))
                .map_err(RunError::io(&source))?;
        }
        Ok(())
    }
}

fn refuse_overlap(parts: &[RunFolder], out: &Path) -> Result<(), RunError> {
    let out = out.canonicalize().ok();
    let mut seen = BTreeSet::new();
    for RunFolder { path } in parts {
        let real = path.canonicalize().map_err(RunError::io(path))?;
        let why = if out.as_ref() == Some(&real) {
            "it is also the output; give `--out` a folder of its own"
        } else if !seen.insert(real) {
            "it is given twice; name each part once"
        } else {
            continue;
        };
        return Err(RunError::Unmergeable { path: path.clone(), why: why.into() });
    }
    Ok(())
}

fn gather(parts: &[RunFolder]) -> Result<BTreeMap<String, Vec<Execution>>, RunError> {
    let mut scenarios = BTreeMap::<_, Vec<_>>::new();
    let mut first: Option<Setup> = None;
    for part in parts {
        for folder in part.scenarios()? {
            let plan = folder.plan()?;
            let setup = Setup::planned(&plan);
            if let Some(conflict) = first.get_or_insert_with(|| setup.clone()).conflict(&setup) {
                let why = format!("{conflict}; to compare runs, leave out `--merge`");
                return Err(RunError::Unmergeable { path: part.path.clone(), why });
            }
            scenarios.entry(plan.planned.scenario.name.clone()).or_default().push((folder, plan));
        }
    }
    Ok(scenarios)
}

/// Every part may list the same skip. A plan that was due and has no result always stays.
fn without_duplicates(mut executions: Vec<Execution>) -> Vec<Execution> {
    executions.sort_by_key(|(_, plan)| (plan.planned.skipped.is_some(), plan.planned.repetition));
    let due = executions.iter().filter(|(_, plan)| plan.planned.skipped.is_none()).count();
    executions.truncate(due.max(1));
    executions
}

//! Joins the runs of CI partitions into one.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use super::{
    Execution, RunFolder, RunWriter, ScenarioFolder, contents::Contents, create_folder,
    manifest::State,
};
use crate::{RunError, Setup, stored::failed};

impl RunFolder {
    /// Copies `parts` into `out`, in place of any earlier run there. A scenario that several parts
    /// ran keeps every result, as repetitions.
    pub fn merge(parts: &[Self], out: &Path) -> Result<Self, RunError> {
        let paths: Vec<_> = parts.iter().map(Self::path).collect();
        Ok(RunWriter::merge(&paths, out)?.folder().clone())
    }
}

impl RunWriter {
    /// As [`RunFolder::merge`], and keeps the lock.
    pub fn merge(parts: &[impl AsRef<Path>], out: &Path) -> Result<Self, RunError> {
        let paths: Vec<_> = parts.iter().map(AsRef::as_ref).collect();
        refuse_output_among(&paths, out)?;
        let writer = Self::take_over(out).map_err(RunError::Write)?;
        let mut parts = read_parts(&paths)?;
        let executions = gather(parts.iter_mut().flat_map(|part| part.executions.drain(..)));
        let expected = executions.iter().map(|each| Ok(each.history()?.expected()));
        let expected = expected.collect::<Result<Vec<_>, RunError>>()?;

        writer.begin().map_err(RunError::Write)?;
        let merged = writer.folder();
        let plans = executions.iter().map(|it| (it.plan.planned.clone(), it.plan.host.clone()));
        let folders = merged.add_plans(plans).map_err(RunError::Write)?;
        executions.iter().zip(&folders).try_for_each(|(from, to)| copy(&from.folder, to))?;
        let mut catalogue = BTreeMap::new();
        for part in &parts {
            catalogue.extend(part.catalogue.iter().flatten().map(|info| (&info.name, info)));
            for message in &part.errors {
                merged.record_error(message).map_err(RunError::Write)?;
            }
        }
        if !catalogue.is_empty() {
            let scenarios: Vec<_> = catalogue.into_values().cloned().collect();
            merged.record_catalogue(&scenarios).map_err(RunError::Write)?;
        }
        let completed = merged.update(|manifest| {
            manifest.scenarios.extend(folders.iter().map(ScenarioFolder::name).zip(expected));
            manifest.running.extend(parts.iter().flat_map(|part| part.running.clone()));
            if parts.iter().all(|part| part.state == State::Complete) {
                manifest.state = State::Complete;
            }
            Ok(())
        });
        completed.map_err(RunError::Write)?;
        Ok(writer)
    }
}

fn copy(from: &ScenarioFolder, to: &ScenarioFolder) -> Result<(), RunError> {
    for file in from.files()? {
        let (source, target) = (from.path().join(&file), to.path().join(&file));
        create_folder(target.parent().unwrap_or(to.path())).map_err(RunError::Write)?;
        let verb = format!("copy {} to", source.display());
        fs::copy(&source, &target).map_err(|it| RunError::Write(failed(&verb, &target, it)))?;
    }
    Ok(())
}

fn unmergeable(path: &Path, why: impl Into<String>) -> RunError {
    RunError::Unmergeable { path: path.into(), why: why.into() }
}

fn refuse_output_among(parts: &[&Path], out: &Path) -> Result<(), RunError> {
    let Ok(out) = out.canonicalize() else { return Ok(()) };
    let same = parts.iter().find(|part| part.canonicalize().is_ok_and(|real| real == out));
    same.map_or(Ok(()), |part| {
        Err(unmergeable(part, "it is also the output; give `--out` a folder of its own"))
    })
}

fn read_parts(paths: &[&Path]) -> Result<Vec<Contents>, RunError> {
    let (mut parts, mut seen, mut known) = (Vec::new(), BTreeSet::new(), Setup::default());
    for path in paths {
        if !seen.insert(path.canonicalize().map_err(RunError::io(path))?) {
            return Err(unmergeable(path, "it is given twice; name each part once"));
        }
        let part = RunFolder::open(path)?.contents(None)?;
        for setup in part.executions.iter().map(|each| Setup::planned(&each.plan)) {
            if let Some(conflict) = known.conflict(&setup) {
                let why = format!("{conflict}; to compare runs, leave out `--merge`");
                return Err(unmergeable(path, why));
            }
            known = known.or(setup);
        }
        parts.push(part);
    }
    Ok(parts)
}

/// Numbers each scenario's repetitions afresh.
fn gather(executions: impl Iterator<Item = Execution>) -> Vec<Execution> {
    let mut scenarios = BTreeMap::<_, Vec<_>>::new();
    for execution in executions {
        scenarios.entry(execution.plan.planned.scenario.name.clone()).or_default().push(execution);
    }
    let numbered =
        scenarios.into_values().flat_map(|all| without_duplicates(all).into_iter().zip(1..));
    let renumber = |(mut execution, repetition): (Execution, u32)| {
        execution.plan.planned.repetition = repetition;
        execution
    };
    numbered.map(renumber).collect()
}

/// Every part may list the same skip. A plan that was due and has no result always stays.
fn without_duplicates(mut executions: Vec<Execution>) -> Vec<Execution> {
    executions.sort_by_key(|Execution { plan, .. }| {
        (plan.planned.skipped.is_some(), plan.planned.repetition)
    });
    let due = executions.iter().filter(|each| each.plan.planned.skipped.is_none()).count();
    executions.truncate(due.max(1));
    executions
}

//! Each scenario as a test, for `cargo test` and `cargo nextest run`. `PLUMBLINE_ENV`,
//! `PLUMBLINE_KARPENTER` and the other variables of `plumbline run` choose what is tested, and
//! `PLUMBLINE_OUT` names a folder that gathers the results. `PLUMBLINE_PLAN` names a scenario file or
//! a folder of them, in place of the examples in `plans/`.

use std::{env, path::PathBuf, process::ExitCode, sync::Arc};

use anyhow::{Result, bail};
use libtest_mimic::{Arguments, Trial};
use plumbline_explore::PlanFile;
use plumbline_invariants::Verdict;
use plumbline_reports::{Report, RunWriter, terminal};
use plumbline_runner::{Run, Runnable, interrupt_on_signal};
use plumbline_selection::Selection;
use plumbline_world::{Profile, Scenario};

fn main() -> Result<ExitCode> {
    plumbline_selection::run_if_helper();
    let selection = Selection::from_variables()?;
    let environment = selection.open()?;
    let description = environment.description();
    let trial = |runnable: Runnable| {
        let (selection, scenario) = (selection.clone(), runnable.scenario);
        // nextest shows a skip that is decided while running as a pass.
        let is_ignored = scenario.skip_reason(description).is_some()
            || scenario.profiles().any(Profile::is_opt_in);
        Trial::test(runnable.info.name.clone(), move || {
            Ok(test(runnable, &selection).map_err(|it| format!("{it:#}"))?)
        })
        .with_ignored_flag(is_ignored)
    };
    let catalogue = plumbline_suites::catalogue();
    let files = plan_files(&catalogue)?.into_iter().map(|file| file.runnable);
    let trials = catalogue.into_iter().map(Runnable::from).chain(files).map(trial).collect();
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(description.parallelism);
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn plan_files(catalogue: &[Scenario]) -> Result<Vec<PlanFile>> {
    match env::var_os("PLUMBLINE_PLAN") {
        Some(path) => PlanFile::read_all(path.as_ref(), catalogue),
        None => {
            // The plans of faults there are meant to fail.
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../plans");
            let mut examples = PlanFile::read_all(folder.as_ref(), catalogue)?;
            examples.retain(|file| file.version > 1);
            Ok(examples)
        }
    }
}

#[tokio::main(worker_threads = 2)]
async fn test(runnable: Runnable, selection: &Selection) -> Result<()> {
    let name = runnable.info.name.clone();
    let writer = RunWriter::join(&run_folder(), &name)?;
    let folder = writer.folder();
    folder.record_catalogue(
        &plumbline_suites::catalogue().iter().map(Scenario::info).collect::<Vec<_>>(),
    )?;
    let run = Run {
        parts: vec![runnable],
        repeat: 1,
        folder,
        rerun_flags: selection.rerun_flags(),
        listener: Arc::new(|_| {}),
        interrupt: interrupt_on_signal()?,
    };
    run.on(selection.open()?).await?;
    writer.complete()?;
    let report = Report::of_scenario(folder, &name)?;
    if report.verdict != Verdict::Held {
        bail!("{}", terminal::unstyled(&terminal::brief(&report)));
    }
    Ok(())
}

/// All tests of one run share it, although nextest gives each a process of its own.
fn run_folder() -> PathBuf {
    env::var_os("PLUMBLINE_OUT").map(PathBuf::from).unwrap_or_else(|| {
        let run = env::var("NEXTEST_RUN_ID").unwrap_or_else(|_| std::process::id().to_string());
        PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("plumbline").join(run)
    })
}

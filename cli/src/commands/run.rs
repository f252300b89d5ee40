use std::{
    ffi::OsString,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use plumbline_explore::PlanFile;
use plumbline_history::Autoscaler;
use plumbline_reports::{Format, RunFolder, RunWriter};
use plumbline_runner::{Run, Runnable, ScenarioFilter, interrupt_on_signal};
use plumbline_selection::Selection;
use plumbline_suites::{KNOWN_ISSUES_RELEASE, Partition};
use plumbline_world::{Environment, Profile, Scenario, Usage};

use crate::{
    exit::Exit,
    output::{VerboseFlag, lines_on_stdout, note, print},
    progress,
};

const EXAMPLES: &str = "Examples:
  plumbline run                                    the self-test, with the built-in autoscaler
  plumbline run --karpenter 1.14.1 --profile smoke a released Karpenter, on this machine
  plumbline run drift --karpenter ./build          your own build, on the drift scenarios
  plumbline run --plan my-bug.yaml                 a scenario file, or a folder of them
  plumbline run --env eks --karpenter 1.14.1       on a new EKS cluster";

/// Runs scenarios and judges them.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Run only the scenarios whose `suite::name` contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// smoke, core, aws, faults, slow, scale or known-issues [default: the first four]
    #[arg(long = "profile", value_name = "NAME", value_delimiter = ',')]
    profiles: Vec<Profile>,
    /// Run one of N shares of about equal time. Each has the chosen smoke scenarios too
    #[arg(long, env = "PLUMBLINE_PARTITION", value_name = "M/N", conflicts_with = "plan")]
    partition: Option<Partition>,
    /// Run a scenario file, a plan that `plumbline explore` saved, or a folder of them
    #[arg(long, value_name = "PATH", conflicts_with_all = ["filters", "profiles"])]
    plan: Option<PathBuf>,
    /// Print the JSON Schema of scenario files
    #[arg(long, conflicts_with_all = ["filters", "profiles", "plan", "out"])]
    plan_schema: bool,
    /// Run each scenario this many times, to gather timings or to find flakes
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// Where the reports and histories go, replacing an earlier run's [default: plumbline-runs/<time>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    verbose: VerboseFlag,
    #[command(flatten)]
    selection: Selection,
}

pub async fn run(args: Args) -> Result<Exit> {
    if args.plan_schema {
        return print(&plumbline_steps::ScenarioFile::schema()).map(|()| Exit::Success);
    }
    let given = take_over_given(args.out.as_deref(), &args.selection)?;
    let is_default = args.filters.is_empty() && args.profiles.is_empty() && args.plan.is_none();
    let filter = ScenarioFilter { filters: args.filters, profiles: args.profiles };
    let catalogue = plumbline_suites::catalogue();
    let mut parts: Vec<_> = match &args.plan {
        Some(path) => {
            PlanFile::read_all(path, &catalogue)?.into_iter().map(|it| it.runnable).collect()
        }
        None => share(filter.select(&catalogue)?, args.partition)?,
    };
    let mut environment = args.selection.open()?;
    let description = environment.description();
    if description.parallelism == 1 {
        // A run that is cut short then has what a gate requires, and a broken build shows soon.
        parts.sort_by_key(|it| !it.scenario.profiles().any(|profile| profile == Profile::Smoke));
    }
    let due = parts.iter().filter(|it| it.scenario.skip_reason(description).is_none());
    let once: Usage = due.map(|it| plumbline_suites::usage(&it.scenario)).sum();
    let repeat = args.repeat.get();
    let (time, dollars) = (once.time * repeat, once.dollars * f64::from(repeat));
    environment.expect_usage(Usage { time, dollars, ..once });
    if args.selection.is_dry_run() {
        return dry_run(&parts, &mut *environment).await;
    }

    let writer = begin(given)?;
    let folder = writer.folder();
    folder.record_catalogue(&catalogue.iter().map(Scenario::info).collect::<Vec<_>>())?;
    let run = Run {
        parts,
        repeat,
        folder,
        rerun_flags: args.selection.rerun_flags(),
        listener: progress::listener(),
        interrupt: interrupt_on_signal()?,
    };
    let left_out = known_issues(&environment.description().autoscaler, &catalogue);
    run.on(environment).await?;
    drop(run);
    if let Some(line) = left_out.filter(|_| is_default) {
        // If this fails so does the result, which says so.
        let _ = print(&line);
    }
    finish(&writer, args.verbose)
}

fn share(mut chosen: Vec<Scenario>, partition: Option<Partition>) -> Result<Vec<Runnable>> {
    if let Some(partition) = partition {
        chosen = partition.of(chosen);
        ensure!(!chosen.is_empty(), "this partition holds no scenario; split into fewer");
    }
    Ok(chosen.into_iter().map(Runnable::from).collect())
}

/// Call it first, so that an earlier run's result cannot pass for that of one which fails to start.
pub fn take_over_given(out: Option<&Path>, selection: &Selection) -> Result<Option<RunWriter>> {
    let given = out.filter(|_| !selection.is_dry_run());
    Ok(given.map(RunWriter::take_over).transpose()?)
}

/// Begins the run in the folder that was given, or else in a dated one.
pub fn begin(given: Option<RunWriter>) -> Result<RunWriter> {
    let writer = given.map_or_else(|| RunWriter::take_over(&dated_folder()), Ok)?;
    writer.begin()?;
    Ok(writer)
}

/// Marks the run complete, writes its reports and prints its result.
pub fn finish(writer: &RunWriter, verbose: VerboseFlag) -> Result<Exit> {
    writer.complete()?;
    let report = writer.folder().write_report()?;
    let page = writer.folder().path().join("report.html");
    let summary = verbose.render(&report, Format::Text);
    // The result is on disk, so the exit code stays the verdict's.
    if let Err(error) = print(&format!("\n{}\nReport: {}\n", summary.trim_end(), page.display())) {
        note(&format!("warning: cannot print the result, which is in {}: {error}", page.display()));
    }
    Ok(report.verdict.into())
}

/// A green run must not pass for a release without bugs.
fn known_issues(autoscaler: &Autoscaler, catalogue: &[Scenario]) -> Option<String> {
    let Autoscaler::Karpenter { version } = autoscaler else { return None };
    let is_known = |it: &&Scenario| it.profiles().any(|profile| profile == Profile::KnownIssues);
    let (count, release) = (catalogue.iter().filter(is_known).count(), KNOWN_ISSUES_RELEASE);
    let verb = if *version == Some(release) { "shows them" } else { "tries them on this one" };
    Some(format!(
        "\nKarpenter {release} has {count} known issues, which this run leaves out; --profile known-issues {verb}.\n"
    ))
}

async fn dry_run(parts: &[Runnable], environment: &mut dyn Environment) -> Result<Exit> {
    let progress = lines_on_stdout();
    count_to_run(parts, environment)?;
    environment.up(&progress).await?;
    // The checks may have learnt the version on which skips depend.
    let to_run = count_to_run(parts, environment)?;
    progress(&format!("{to_run} would run, {} would be skipped", parts.len() - to_run));
    Ok(Exit::Success)
}

fn count_to_run(parts: &[Runnable], environment: &dyn Environment) -> Result<usize> {
    let skip = |it: &Runnable| {
        Some(format!("{} {}", it.info.name, it.scenario.skip_reason(environment.description())?))
    };
    let skips: Vec<_> = parts.iter().filter_map(skip).collect();
    match (parts.len() - skips.len(), skips.first()) {
        (0, Some(first)) => bail!("every chosen scenario would be skipped: {first}"),
        (to_run, _) => Ok(to_run),
    }
}

/// As [`run`] does first, for a command line that is refused for one of its values, such as the
/// folder of a build that failed.
pub fn supersede_earlier_run(cli: clap::Command) {
    let any_value = |flag: clap::Arg| match flag.get_action().takes_values() {
        true => flag.value_parser(clap::value_parser!(OsString)),
        false => flag,
    };
    let lenient = |cli: clap::Command, name| cli.mut_subcommand(name, |it| it.mut_args(any_value));
    if let Ok(matches) = ["run", "rehearse"].into_iter().fold(cli, lenient).try_get_matches()
        && let Some(("run" | "rehearse", run)) = matches.subcommand()
        && !run.get_flag("dry_run")
        && let Some(out) = run.get_one::<OsString>("out")
        && RunFolder::open(out).is_ok()
    {
        // The mistake in the command line is the error to show.
        let _ = RunWriter::take_over(out.as_ref());
    }
}

pub fn dated_folder() -> PathBuf {
    PathBuf::from(
        jiff::Timestamp::now().strftime("plumbline-runs/%Y-%m-%dT%H-%M-%S%.3fZ").to_string(),
    )
}

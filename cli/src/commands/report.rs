use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use plumbline_reports::{Comparison, Format, NamedRun, Report, RunError, RunFolder, RunWriter};

use crate::{
    exit::Exit,
    output::{FormatFlag, VerboseFlag, note, print},
};

/// Renders a run's reports again, compares runs, or merges the parts of one.
///
/// Exits with the code of the run's verdict, or of the last run's in a comparison.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plumbline report tonight
  plumbline report monday tuesday tonight
  plumbline report --merge part-1 part-2 --out tonight")]
pub struct Args {
    /// One run to render, or several to compare, oldest first
    #[arg(value_name = "RUN", required_unless_present = "schema")]
    runs: Vec<PathBuf>,
    /// Join the runs into one, as for the partitions of a CI job
    #[arg(long, requires = "out")]
    merge: bool,
    /// Copy the run to this folder, and write its reports there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the JSON Schema of report.json
    #[arg(long, exclusive = true)]
    schema: bool,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    verbose: VerboseFlag,
}

pub async fn run(args: Args) -> Result<Exit> {
    let report = match (&args.runs[..], &args.out) {
        ([], _) => return print(&Report::schema()).map(|()| Exit::Success),
        ([run], None) => render_again(run)?,
        (runs, None) => return compare(runs, args.format.into()),
        ([_, _, ..], Some(_)) if !args.merge => {
            bail!(
                "a comparison writes no files; leave out `--out`, or add `--merge` to join the runs"
            )
        }
        (parts, Some(out)) => write(RunWriter::merge(parts, out)?.folder())?,
    };
    print(&args.verbose.render(&report, args.format.into()))?;
    Ok(report.verdict.into())
}

/// A `report.json` without its histories can be shown, but has too little to write the rest from.
fn render_again(run: &Path) -> Result<Report> {
    match RunFolder::open(run) {
        Err(RunError::NotARun { .. }) => Ok(Report::open(run)?),
        folder => write(&folder?),
    }
}

fn write(folder: &RunFolder) -> Result<Report> {
    let report = folder.write_report()?;
    note(&format!("Wrote the reports to {}", folder.path().display()));
    Ok(report)
}

fn compare(paths: &[PathBuf], format: Format) -> Result<Exit> {
    let runs = paths.iter().map(|path| NamedRun::open(path)).collect::<Result<Vec<_>, _>>()?;
    print(&Comparison::of(&runs).render(format))?;
    Ok(runs.last().map_or(Exit::Error, |run| run.report.verdict.into()))
}

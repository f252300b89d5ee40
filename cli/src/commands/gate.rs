use std::path::PathBuf;

use anyhow::Result;
use jiff::{Timestamp, tz::TimeZone};
use plumbline_reports::{
    NamedRun, Report,
    gate::{Gate, Policy, Unlike},
};

use crate::{
    exit::Exit,
    output::{FormatFlag, print},
};

/// Passes or blocks a release.
///
/// Exits with 0 when it passes, 1 when it blocks, and 2 when it refuses to judge.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plumbline gate tonight
  plumbline gate tonight --baseline monday tuesday --policy release.yaml")]
pub struct Args {
    /// The run's folder, or its report.json
    run: PathBuf,
    /// Earlier runs to compare timings with
    #[arg(long = "baseline", value_name = "RUN", num_args = 1..)]
    baselines: Vec<PathBuf>,
    /// What is required, the limits and the waivers, in YAML
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Judge a run of the built-in autoscaler
    #[arg(long)]
    allow_self_test: bool,
    /// Compare with baselines from an unlike environment all the same
    #[arg(long, conflicts_with = "skip_unlike")]
    allow_unlike: bool,
    /// Leave out baselines from an unlike environment
    #[arg(long)]
    skip_unlike: bool,
    #[command(flatten)]
    format: FormatFlag,
}

pub async fn run(args: Args) -> Result<Exit> {
    let policy = args.policy.as_deref().map(Policy::read).transpose()?.unwrap_or_default();
    let run = Report::open(&args.run)?;
    let baselines = args.baselines.iter().map(|path| NamedRun::open(path));
    let gate = Gate {
        policy: &policy,
        baselines: &baselines.collect::<Result<Vec<_>, _>>()?,
        allow_self_test: args.allow_self_test,
        unlike_baselines: match (args.allow_unlike, args.skip_unlike) {
            (true, _) => Unlike::Allow,
            (_, true) => Unlike::Skip,
            _ => Unlike::Refuse,
        },
        today: Timestamp::now().to_zoned(TimeZone::UTC).date(),
    };
    let decision = gate.decide(&run)?;
    print(&decision.render(args.format.into()))?;
    Ok(if decision.passed { Exit::Success } else { Exit::Violated })
}

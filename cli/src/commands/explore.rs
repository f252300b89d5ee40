use std::{fmt::Write, path::PathBuf, time::Instant};

use anyhow::{Result, anyhow};
use plumbline_explore::{FaultKind, Partition, Search, SearchSummary, Strategy};
use plumbline_invariants::Verdict;
use plumbline_runner::{ScenarioFilter, catch_panic, interrupt_on_signal};
use plumbline_selection::Selection;

use super::run::dated_folder;
use crate::{
    exit::Exit,
    output::{lines_on_stderr, print, printable},
};

const DEFAULT_SCENARIOS: [&str; 6] = [
    "finalizers::delete_running_claim",
    "replacement::category_change",
    "interruption::spot_warning",
    "consolidation::shrinks_node",
    "static_pools::follows_replicas",
    "repair::not_ready",
];

const EXAMPLES: &str = "Examples:
  plumbline explore --karpenter 1.14.1 --budget 1h --out hunt    run it again to resume
  plumbline explore finalizers::delete_node --fault kill-after
  plumbline explore --karpenter ./build --seed 7                 random actions and faults";

/// Searches for bugs by injecting a fault at each of the controller's steps.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Explore the scenarios whose name contains one of these [default: a deletion, a drift, a spot warning, a consolidation, a static pool and a repair]
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Mix workload changes, drift, interruptions and faults at random, from this seed
    #[arg(long, conflicts_with = "filters")]
    seed: Option<u64>,
    /// Start no plan after this long
    #[arg(long, value_name = "TIME", default_value = "10m")]
    budget: plumbline_settings::Duration,
    /// kill-before, kill-after, error, lost-reply, stale-watch, stall or user-delete [default: all]
    #[arg(long = "fault", visible_alias = "upset", value_name = "NAME", value_delimiter = ',')]
    faults: Vec<FaultKind>,
    /// Stop at the first finding
    #[arg(long)]
    first: bool,
    /// How often to run a failing plan again, to see how well it reproduces
    #[arg(long, value_name = "N", default_value = "3")]
    replays: u32,
    /// Try only this share of the plans, so that several machines can search together
    #[arg(long, value_name = "hash:M/N")]
    partition: Option<Partition>,
    /// Where the plans go. An earlier exploration there is resumed [default: plumbline-runs/<time>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub async fn run(args: Args) -> Result<Exit> {
    let catalogue = plumbline_suites::catalogue();
    let is_default = args.filters.is_empty();
    let filters =
        if is_default { DEFAULT_SCENARIOS.map(String::from).into() } else { args.filters };
    let mut scenarios = ScenarioFilter { filters, profiles: Vec::new() }.select(&catalogue)?;
    let deadline = Instant::now()
        .checked_add(args.budget.0)
        .ok_or_else(|| anyhow!("--budget is too long; give one such as 10m"))?;
    let progress = lines_on_stderr();
    let mut environment = args.selection.open()?;
    if !environment.description().capabilities.contains(&plumbline_world::Capability::ApiProxy) {
        return Err(anyhow!("this environment cannot inject faults; explore with --env local"));
    }
    let interrupt = interrupt_on_signal()?;
    let results = async {
        interrupt.run_until_cancelled(environment.up(&progress)).await.transpose()?;
        scenarios.retain(|it| !is_default || it.skip_reason(environment.description()).is_none());
        let strategy = match args.seed {
            Some(seed) => Strategy::Random { seed },
            None => Strategy::EveryStep(scenarios),
        };
        let search = Search {
            environment: &*environment,
            catalogue: &catalogue,
            strategy,
            upsets: if args.faults.is_empty() { FaultKind::ALL.into() } else { args.faults },
            deadline,
            stops_at_first: args.first,
            replays: args.replays,
            folder: args.out.unwrap_or_else(dated_folder),
            rerun_flags: args.selection.rerun_flags(),
            progress: progress.clone(),
            interrupt: interrupt.clone(),
        };
        search.run_partition(args.partition.unwrap_or(Partition::WHOLE)).await
    };
    let results = catch_panic(results).await;
    environment.down(&progress).await?;
    let results = results?;
    print(&printable(&summary(&results)?))?;
    // A plan whose step never came proves nothing, and there are always some.
    let decided = results.verdicts.keys().filter(|it| **it != Verdict::Inconclusive).max();
    Ok(decided.copied().unwrap_or(Verdict::Inconclusive).into())
}

fn summary(results: &SearchSummary) -> Result<String> {
    let mut out = String::new();
    for found in &results.discoveries {
        writeln!(out, "\n{} is broken by {}\n  {}", found.invariant, found.summary, found.message)?;
        match found.replays {
            0 => writeln!(out, "  not replayed")?,
            replays => writeln!(out, "  reproduced in {} of {replays} replays", found.reproduced)?,
        }
        writeln!(
            out,
            "  plan: {}\n  report: {}",
            found.plan.display(),
            found.run.join("report.html").display()
        )?;
    }
    let counts = results
        .verdicts
        .iter()
        .map(|(verdict, count)| format!(", {count} {verdict:?}").to_lowercase());
    writeln!(
        out,
        "\n{} tried{}",
        plumbline_history::count(results.verdicts.values().sum(), "plan"),
        counts.collect::<String>()
    )?;
    Ok(out)
}

mod cluster_flags;
mod commands;
mod exit;
mod limit_flags;
mod output;
mod progress;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use plumbline_runner::catch_panic;

use crate::{commands::Command, exit::Exit};

/// The system's allocator took a quarter of the time of judging a large history.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "Examples:
  plumbline run                                      the self-test
  plumbline run --karpenter 1.14.0 --profile smoke   a released Karpenter, on this machine
  plumbline rehearse cluster.yaml --karpenter 1.14.0 your own configuration
  plumbline check karpenter.log nodeclaims.yaml      the evidence of an incident

Exit codes: 0 held, 1 violated, 2 wrong usage or a fault of the harness, 3 inconclusive.";

/// An end-to-end conformance suite for the Karpenter node autoscaler.
#[derive(Parser)]
#[command(name = "plumbline", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    plumbline_selection::run_if_helper();
    let Cli { command } = Cli::try_parse().unwrap_or_else(|mistake| {
        commands::supersede_earlier_run(Cli::command());
        mistake.exit()
    });
    let outcome = tokio::runtime::Runtime::new()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| runtime.block_on(catch_panic(command.run())));
    match outcome {
        Ok(exit) => exit.into(),
        Err(error) => {
            output::note(&output::printable(&format!("error: {error:#}")));
            Exit::Error.into()
        }
    }
}

mod commands;
mod exit;
mod progress;

use std::process::ExitCode;

use clap::Parser;

use crate::{commands::Command, exit::Exit};

/// An end-to-end conformance suite for the Karpenter node autoscaler.
#[derive(Parser)]
#[command(name = "plumbline", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    plumbline_selection::run_if_helper();
    let command = Cli::parse().command;
    let outcome = tokio::runtime::Runtime::new()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| runtime.block_on(command.run()));
    match outcome {
        Ok(exit) => exit.into(),
        Err(error) => {
            anstream::eprintln!("error: {}", progress::printable(&format!("{error:#}")));
            Exit::Error.into()
        }
    }
}

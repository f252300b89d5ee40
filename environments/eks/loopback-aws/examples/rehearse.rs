//! Runs a command against a loopback account, whose clusters run CONTROLLER for Karpenter's pods.

use std::{env, process::ExitCode};

use anyhow::{Context, Result};
use plumbline_loopback_aws::{LoopbackAws, Program};

const USAGE: &str = "usage: rehearse CONTROLLER COMMAND [ARGUMENT...]";

fn main() -> Result<ExitCode> {
    plumbline_process::run_if_helper();
    rehearse()
}

#[tokio::main]
async fn rehearse() -> Result<ExitCode> {
    let mut words = env::args_os().skip(1);
    let path = words.next().context(USAGE)?.into();
    let mut command = tokio::process::Command::new(words.next().context(USAGE)?);
    let account = LoopbackAws::start(Program { path, arguments: Vec::new() }).await?;
    let inherited = env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("AWS_"));
    command.args(words).env_clear().envs(inherited).envs(account.variables());
    let status = command.status().await.context("cannot start the command")?;
    let left = account.resource_ids();
    eprintln!("left in the account: {left:?}");
    Ok(if status.success() && left.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

use anyhow::Result;
use clap::CommandFactory;

use super::report::print;
use crate::{Cli, exit::Exit};

/// Prints a completion script for a shell.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(plumbline completions bash)")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "plumbline", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(Exit::Success)
}

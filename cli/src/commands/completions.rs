use anyhow::Result;
use clap::CommandFactory;

use crate::{Cli, exit::Exit, output::print};

/// Prints a completion script for a shell.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(plumbline completions bash)
  plumbline completions fish > ~/.config/fish/completions/plumbline.fish")]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "plumbline", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(Exit::Success)
}

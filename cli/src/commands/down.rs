use anyhow::Result;
use plumbline_selection::Selection;

use crate::{exit::Exit, output::lines_on_stderr};

/// Removes what `up`, `--keep` or a killed run left. It can be repeated.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumbline down --env kind
  plumbline down --env nightly.yaml")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub async fn run(args: Args) -> Result<Exit> {
    args.selection.remove(&lines_on_stderr()).await?;
    Ok(Exit::Success)
}

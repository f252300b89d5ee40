use anyhow::Result;
use plumbline_selection::Selection;

use super::up::plain_progress;
use crate::exit::Exit;

/// Removes what `up`, `--keep` or a killed run left. It can be repeated.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub async fn run(args: Args) -> Result<Exit> {
    args.selection.remove(&plain_progress()).await?;
    Ok(Exit::Success)
}

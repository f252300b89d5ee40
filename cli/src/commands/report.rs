use anyhow::{Result, bail};

use crate::exit::Exit;

/// Renders a run again, or compares runs.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`report` is not built yet")
}

use anyhow::{Result, bail};

use crate::exit::Exit;

/// Judges a saved run, or logs and dumps.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`check` is not built yet")
}

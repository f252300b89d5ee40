use anyhow::{Result, bail};

use crate::exit::Exit;

/// Passes or blocks a release.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`gate` is not built yet")
}

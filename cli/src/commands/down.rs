use anyhow::{Result, bail};

use crate::exit::Exit;

/// Removes an environment.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`down` is not built yet")
}

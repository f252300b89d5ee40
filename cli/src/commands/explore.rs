use anyhow::{Result, bail};

use crate::exit::Exit;

/// Searches for bugs by injecting faults.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`explore` is not built yet")
}

use anyhow::{Result, bail};

use crate::exit::Exit;

/// Says why a node did not join.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`diagnose` is not built yet")
}

use anyhow::{Result, bail};

use crate::exit::Exit;

/// Brings an environment up and keeps it.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`up` is not built yet")
}

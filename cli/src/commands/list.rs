use anyhow::{Result, bail};

use crate::exit::Exit;

/// Lists scenarios, invariants and seeded defects.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`list` is not built yet")
}

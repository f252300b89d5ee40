use anyhow::{Result, bail};

use crate::exit::Exit;

/// Runs scenarios and judges them.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`run` is not built yet")
}

use anyhow::{Result, bail};

use crate::exit::Exit;

/// Finds expired runs in an AWS account.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> Result<Exit> {
    bail!("`sweep` is not built yet")
}

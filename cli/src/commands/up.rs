use anyhow::{Result, anyhow};
use plumbline_runner::{catch_panic, interrupt_on_signal};
use plumbline_selection::Selection;

use crate::{exit::Exit, output::lines_on_stderr};

/// Brings an environment up, for later runs to share until `down`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumbline up --env kind
  plumbline up --env eks --karpenter 1.14.0 --dry-run")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub async fn run(args: Args) -> Result<Exit> {
    let selection = args.selection.kept();
    let mut environment = selection.open()?;
    let progress = lines_on_stderr();
    let up = catch_panic(environment.up(&progress));
    let up = interrupt_on_signal()?.run_until_cancelled_owned(up).await;
    let Err(failure) = up.unwrap_or_else(|| Err(anyhow!("interrupted"))) else {
        if !selection.is_dry_run() {
            let description = environment.description();
            progress(&format!("{} is ready for {}", description.info.name, description.autoscaler));
        }
        return Ok(Exit::Success);
    };
    match environment.down(&progress).await {
        Ok(()) => Err(failure),
        Err(leak) => Err(anyhow!("{failure:#}\nand what was made could not be removed: {leak:#}")),
    }
}

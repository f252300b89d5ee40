use anyhow::Result;
use plumbline_settings::Duration;

use crate::exit::Exit;

const EXAMPLES: &str = "Examples:
  plumbline sweep                                     list the runs in the current region
  plumbline sweep --delete --region us-east-1         remove those that have expired
  plumbline sweep --delete --run plumbline-3k9x0q7m2b remove one, expired or not";

/// Lists the EKS runs in an AWS account by their tags, and removes the expired ones if asked.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Remove the expired runs. Without this, nothing is changed
    #[arg(long)]
    delete: bool,
    /// Take only this run, whether or not it has expired
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// One or more regions [default: that of the AWS credential chain]
    #[arg(long = "region", value_name = "NAME", value_delimiter = ',')]
    regions: Vec<String>,
    /// The time between the two listings that must both find nothing after a removal
    #[arg(long, value_name = "TIME", default_value = "1m")]
    recheck: Duration,
}

#[cfg(not(feature = "aws"))]
pub async fn run(_: Args) -> Result<Exit> {
    anyhow::bail!(plumbline_eks_settings::NEEDS_THE_SDK)
}

#[cfg(feature = "aws")]
pub async fn run(args: Args) -> Result<Exit> {
    use plumbline_eks::Sweep;
    use plumbline_eks_settings::Intervals;

    let usual = Intervals::default();
    let sweep = Sweep {
        regions: args.regions,
        only: args.run.as_deref().map(str::parse).transpose()?,
        delete: args.delete,
        pace: Intervals { poll: usual.poll.min(args.recheck), recheck: args.recheck },
        progress: crate::output::lines_on_stdout(),
    };
    sweep.run().await.map(|()| Exit::Success)
}

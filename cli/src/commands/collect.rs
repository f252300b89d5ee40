use std::path::PathBuf;

use anyhow::{Context, Result};
use plumbline_observe::Collect;
use plumbline_runner::interrupt_on_signal;
use plumbline_settings::Duration;

use crate::{
    cluster_flags::{ClusterFlags, warn},
    exit::Exit,
    output::{print, printable},
};

/// Saves the evidence that `check` needs from a cluster.
///
/// Only reads. Saves the controller's logs, NodeClaims, Nodes, NodePools, node classes, Events, and
/// the pods and budgets that matter, without secrets, pod environments or user data.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumbline collect --out incident
  plumbline collect --context prod --since 30m --anonymize --out for-the-issue")]
pub struct Args {
    /// How far back the logs and the events go
    #[arg(long, value_name = "DURATION", default_value = "2h", value_parser = super::watch::length)]
    since: Duration,
    /// Renames namespaces, workloads, pools, addresses, accounts and ids, alike in every file
    #[arg(long)]
    anonymize: bool,
    /// A new folder, or that of an earlier collection, which is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub async fn run(args: Args) -> Result<Exit> {
    Collect::check_folder(&args.out)?;
    let cluster = args.cluster.reach().await?;
    let collect = Collect { since: args.since.into(), anonymize: args.anonymize };
    let interrupt = interrupt_on_signal()?;
    let saved = interrupt.run_until_cancelled(collect.save(&cluster, &args.out)).await;
    let collection = saved.context("interrupted, so nothing was saved")??;
    collection.unread.iter().for_each(|why| warn(why));
    let (out, files) = (args.out.display(), collection.files.join(", "));
    let advice = match args.anonymize {
        true => "Names are replaced. Still read the files before you post them.",
        false => "Names and addresses are the real ones; --anonymize replaces them.",
    };
    print(&printable(&format!(
        "Collected from `{}` at {:.0}: {files}\n{advice}\nNext: plumbline check {out}\n",
        cluster.context, collection.captured
    )))?;
    Ok(Exit::Success)
}

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use plumbline_observe::{Watch, WatchEvent};
use plumbline_reports::{RunWriter, terminal};
use plumbline_runner::interrupt_on_signal;
use plumbline_settings::Duration;

use super::run::{dated_folder, finish};
use crate::{
    cluster_flags::{ClusterFlags, warn},
    exit::Exit,
    limit_flags::LimitFlags,
    output::{VerboseFlag, note, print, printable},
};

/// Records a cluster as it runs, and judges it.
///
/// Only reads. Prints each finding and trouble as it arises, and leaves a run folder with reports
/// and timings. Ctrl-C ends it in good order.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumbline watch
  plumbline watch --context prod --for 1h --out upgrade-day")]
pub struct Args {
    /// How long to watch [default: until Ctrl-C]
    #[arg(long = "for", value_name = "DURATION", value_parser = length)]
    length: Option<Duration>,
    /// Where the reports and the history go, replacing an earlier run's [default: plumbline-runs/<time>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    verbose: VerboseFlag,
}

pub async fn run(args: Args) -> Result<Exit> {
    // First, so that an earlier run's result cannot pass for that of a watch which fails to start.
    let writer = args.out.as_deref().map(RunWriter::take_over).transpose()?;
    let cluster = args.cluster.reach().await?;
    let context = cluster.context.clone();
    let until =
        args.length.map_or("until Ctrl-C".into(), |it| format!("for {it}, or until Ctrl-C"));
    let show = move |event: WatchEvent| match event {
        WatchEvent::Unread(why) => warn(&format!("{why}, so less is judged")),
        WatchEvent::Began(autoscaler) => {
            note(&printable(&format!("Watching {autoscaler} in `{context}` {until}")));
        }
        WatchEvent::Finding(finding) => drop(print(&terminal::arisen(finding))),
        WatchEvent::Trouble(trouble) => {
            drop(print(&terminal::troubles(std::slice::from_ref(trouble))))
        }
        WatchEvent::Ended => note("Judging the whole watch"),
    };
    let arguments = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned());
    let watch = Watch {
        cluster,
        limits: args.limits.limits(),
        length: args.length.map(Into::into),
        stop: interrupt_on_signal()?,
        rerun: ["plumbline".to_owned()].into_iter().chain(arguments).collect(),
        listener: Arc::new(show),
    };
    let readable = watch.readable().await?;
    let writer = writer.map_or_else(|| RunWriter::take_over(&dated_folder()), Ok)?;
    writer.begin()?;
    watch.record(readable, writer.folder()).await?;
    finish(&writer, args.verbose)
}

pub fn length(text: &str) -> Result<Duration, String> {
    let length: Duration = text.parse()?;
    match length.0.as_secs() {
        0 => Err("write a second or more, such as `90s`, `15m` or `1h30m`".into()),
        _ => Ok(length),
    }
}

//! The memory of `plumbline watch` on a cluster of 1,000 nodes, for watches of several lengths.
//!
//! `cargo bench --bench watch_memory -- [HOURS...]`

mod fleet;
mod server;

use std::{
    fs,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;
use plumbline_process::Usage;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{fleet::Fleet, server::Server};

const NODES: usize = 1000;
const REPLACED_EACH_HOUR: i32 = 100;
const SAMPLING_PERIOD: Duration = Duration::from_millis(20);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let given: Vec<i32> = std::env::args().filter_map(|it| it.parse().ok()).collect();
    println!("| Hours | Nodes replaced | Records | Peak while watching | Peak with the report |");
    println!("|---|---|---|---|---|");
    for hours in if given.is_empty() { vec![3, 12] } else { given } {
        measure(hours).await?;
    }
    Ok(())
}

async fn measure(hours: i32) -> Result<()> {
    let (server, folder) = (Server::start().await?, tempfile::tempdir()?);
    let mut fleet = Fleet::new(server.clone(), NODES).await;
    let access = json!({
        "current-context": "fleet",
        "contexts": [{"name": "fleet", "context": {"cluster": "fleet"}}],
        "clusters": [{"name": "fleet", "cluster": {"server": server.url}}],
    });
    fs::write(folder.path().join("kubeconfig"), access.to_string())?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
    command.args(["watch", "--kubeconfig", "kubeconfig", "--out", "out"]).env_clear();
    let mut watch = command.current_dir(&folder).stdout(Stdio::null()).spawn()?;
    let pid = Pid::from_child(&watch);
    let usage = || Usage::of(pid).context("cannot read /proc");
    while !server.log_is_followed() {
        ensure!(watch.try_wait()?.is_none(), "the watch ended");
        sleep(SAMPLING_PERIOD).await;
    }

    let (start, replacements) = (server.speed_up(), hours * REPLACED_EACH_HOUR);
    for done in 0..replacements {
        while server.now() < start + SignedDuration::from_hours(1) * done / REPLACED_EACH_HOUR {
            sleep(SAMPLING_PERIOD).await;
        }
        fleet.replace_oldest().await;
    }
    // A busy machine takes longer than was asked for.
    let hours = server.now().duration_since(start).as_secs_f64() / 3600.0;
    let watching = usage()?.peak_memory_bytes;
    kill_process(pid, Signal::INT)?;
    let (mut peak, mut cpu) = (watching, Duration::ZERO);
    // A process that has ended shows no memory.
    while let usage @ Usage { peak_memory_bytes: 1.., .. } = usage()? {
        (peak, cpu) = (usage.peak_memory_bytes, usage.cpu);
        sleep(SAMPLING_PERIOD).await;
    }
    watch.wait()?;

    let out = folder.path().join("out");
    let report: Value = serde_json::from_slice(&fs::read(out.join("report.json"))?)?;
    let history = fs::read(out.join("scenarios/watch.cluster/history.jsonl"))?;
    let records = history.iter().filter(|byte| **byte == b'\n').count() - 1;
    let scenario = &report["scenarios"][0];
    eprintln!("{} ({}), with {cpu:.0?} of CPU", report["verdict"], scenario["reason"]);
    let [watching, peak] = [watching, peak].map(|bytes| bytes / 1_000_000);
    println!("| {hours:.1} | {replacements} | {records} | {watching} MB | {peak} MB |");
    Ok(())
}

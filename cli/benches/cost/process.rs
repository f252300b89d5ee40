//! Runs the binary, and reads what it and its children used.

use std::{
    ffi::OsString,
    io::{BufRead, BufReader},
    path::Path,
    process::{ChildStderr, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use plumbline_process::Usage;
use rustix::process::Pid;

const SAMPLING_PERIOD: Duration = Duration::from_millis(20);

pub struct Cost {
    pub first_verdict: Option<Duration>,
    /// The recorder, the judges, the reports, the API proxy, the fake AWS and the fake kubelets.
    pub own_cpu: Duration,
    /// The controller and the control plane.
    pub others_cpu: Duration,
    pub peak_memory_bytes: u64,
}

pub fn measure(arguments: impl Iterator<Item = OsString>, out: &Path) -> Result<Cost> {
    let start = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
    command.arg("run").args(arguments).arg("--out").arg(out);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let progress = child.stderr.take().context("no pipe")?;
    let first_verdict = thread::spawn(move || time_first_verdict(progress, start));

    let mut peak_memory_bytes = 0;
    // A process that has ended shows no memory, but keeps its CPU times until it is waited for.
    let last = loop {
        let usage = Usage::of(Pid::from_child(&child)).context("cannot read /proc")?;
        if usage.peak_memory_bytes == 0 {
            break usage;
        }
        peak_memory_bytes = usage.peak_memory_bytes;
        thread::sleep(SAMPLING_PERIOD);
    };
    child.wait()?;
    let first_verdict = first_verdict.join().ok().flatten();
    Ok(Cost {
        first_verdict,
        own_cpu: last.cpu,
        others_cpu: last.cpu_of_children,
        peak_memory_bytes,
    })
}

/// Passes the progress on. The line of the first verdict ends in `(1/N)`.
fn time_first_verdict(progress: ChildStderr, start: Instant) -> Option<Duration> {
    let lines = BufReader::new(progress).lines().map_while(Result::ok);
    let verdicts = lines.inspect(|line| eprintln!("{line}")).filter(|line| line.contains("  (1/"));
    verdicts.map(|_| start.elapsed()).min()
}

//! Runs the binary, and reads from `/proc` what it and its children used.

use std::{
    ffi::OsString,
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{ChildStderr, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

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

    let read = |file| fs::read_to_string(format!("/proc/{}/{file}", child.id()));
    let mut peak_memory_bytes = 0;
    // A process that has ended shows no memory, but keeps its CPU times until it is waited for.
    while let Some(bytes) = peak_bytes(&read("status")?) {
        peak_memory_bytes = bytes;
        thread::sleep(SAMPLING_PERIOD);
    }
    let [own_cpu, others_cpu] = cpu_times(&read("stat")?).context("cannot read the CPU times")?;
    child.wait()?;
    let first_verdict = first_verdict.join().ok().flatten();
    Ok(Cost { first_verdict, own_cpu, others_cpu, peak_memory_bytes })
}

/// Passes the progress on. The line of the first verdict ends in `(1/N)`.
fn time_first_verdict(progress: ChildStderr, start: Instant) -> Option<Duration> {
    let lines = BufReader::new(progress).lines().map_while(Result::ok);
    let verdicts = lines.inspect(|line| eprintln!("{line}")).filter(|line| line.contains("  (1/"));
    verdicts.map(|_| start.elapsed()).min()
}

fn peak_bytes(status: &str) -> Option<u64> {
    let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// Fields 14 to 17 of proc_pid_stat(5): user and system time, then the same of the children.
fn cpu_times(stat: &str) -> Option<[Duration; 2]> {
    let fields = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(4);
    let ticks: Vec<u64> = fields.map(|field| field.parse().ok()).collect::<Option<_>>()?;
    let time = |ticks: &[u64]| {
        Duration::from_millis(
            ticks.iter().sum::<u64>() * 1000 / rustix::param::clock_ticks_per_second(),
        )
    };
    Some([time(ticks.get(..2)?), time(ticks.get(2..4)?)])
}

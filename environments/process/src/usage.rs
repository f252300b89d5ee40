use std::{fs, time::Duration};

use rustix::{param::clock_ticks_per_second, process::Pid};

/// What a child has used since it started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub cpu: Duration,
    pub peak_memory_bytes: u64,
}

impl Usage {
    pub(crate) fn of(process: Pid) -> Option<Self> {
        let read = |file| fs::read_to_string(format!("/proc/{}/{file}", process.as_raw_pid())).ok();
        let milliseconds = cpu_ticks(&read("stat")?)? * 1000 / clock_ticks_per_second();
        // A zombie has no memory left to report.
        let peak_memory_bytes = peak_kibibytes(&read("status")?).unwrap_or(0) * 1024;
        Some(Self { cpu: Duration::from_millis(milliseconds), peak_memory_bytes })
    }
}

/// Fields 14 and 15 of proc_pid_stat(5). Field 2, the name, may hold spaces and brackets.
fn cpu_ticks(stat: &str) -> Option<u64> {
    let (_, from_third) = stat.rsplit_once(')')?;
    from_third.split_whitespace().skip(11).take(2).map(|ticks| ticks.parse::<u64>().ok()).sum()
}

fn peak_kibibytes(status: &str) -> Option<u64> {
    let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    value.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpu_is_user_plus_system_time_whatever_the_name() {
        let stat = "7 (a) b (c) S 1 7 7 0 -1 4194560 90 0 0 0 120 35 8 9 20 0 1 0";
        assert_eq!(cpu_ticks(stat), Some(155));
    }
}

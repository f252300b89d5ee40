use std::{fs, time::Duration};

use rustix::{param::clock_ticks_per_second, process::Pid};

/// What a process has used since it started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub cpu: Duration,
    /// Of those that it has waited for.
    pub cpu_of_children: Duration,
    pub peak_memory_bytes: u64,
}

impl Usage {
    /// A process that has ended shows no memory.
    pub fn of(process: Pid) -> Option<Self> {
        let read = |file| fs::read_to_string(format!("/proc/{}/{file}", process.as_raw_pid())).ok();
        let time = |ticks| Duration::from_millis(ticks * 1000 / clock_ticks_per_second());
        let [cpu, cpu_of_children] = cpu_ticks(&read("stat")?)?.map(time);
        let peak_memory_bytes = peak_kibibytes(&read("status")?).unwrap_or(0) * 1024;
        Some(Self { cpu, cpu_of_children, peak_memory_bytes })
    }
}

/// Fields 14 to 17 of proc_pid_stat(5). Field 2, the name, may hold spaces and brackets.
fn cpu_ticks(stat: &str) -> Option<[u64; 2]> {
    let (_, from_third) = stat.rsplit_once(')')?;
    let mut fields = from_third.split_whitespace().skip(11).map(|it| it.parse::<u64>().ok());
    let mut user_and_system = || Some(fields.next()?? + fields.next()??);
    Some([user_and_system()?, user_and_system()?])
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
        assert_eq!(cpu_ticks(stat), Some([155, 17]));
    }
}

use std::time::Duration;

use rustix::process::Pid;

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
    #[cfg(target_os = "linux")]
    pub fn of(process: Pid) -> Option<Self> {
        let process = procfs::process::Process::new(process.as_raw_pid()).ok()?;
        let (stat, status) = (process.stat().ok()?, process.status().ok()?);
        let time = |ticks| Duration::from_millis(ticks * 1000 / procfs::ticks_per_second());
        Some(Self {
            cpu: time(stat.utime + stat.stime),
            cpu_of_children: time((stat.cutime + stat.cstime).unsigned_abs()),
            peak_memory_bytes: status.vmhwm.unwrap_or(0) * 1024,
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of(_: Pid) -> Option<Self> {
        None
    }
}

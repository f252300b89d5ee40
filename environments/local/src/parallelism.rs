//! How many sandboxes this machine can run at once.

use std::{fs, num::NonZero, thread};

/// A scenario mostly waits.
const SANDBOXES_PER_CORE: usize = 3;
const BYTES_PER_SANDBOX: u64 = 900 << 20;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

pub(crate) fn sandboxes() -> usize {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let container_limits =
        ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = container_limits.into_iter().filter_map(|path| read(path).trim().parse().ok());
    #[cfg(target_os = "linux")]
    let limits = limits.chain(
        <procfs::Meminfo as procfs::Current>::current().ok().and_then(|it| it.mem_available),
    );
    sandboxes_for(cores(), limits.min())
}

fn sandboxes_for(cores: usize, memory_bytes: Option<u64>) -> usize {
    let by_memory = memory_bytes.and_then(|bytes| usize::try_from(bytes / BYTES_PER_SANDBOX).ok());
    by_memory.unwrap_or(usize::MAX).clamp(1, cores * SANDBOXES_PER_CORE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcer_of_cores_and_memory_decides() {
        let memory = Some(4_000_000 << 10);
        assert_eq!(sandboxes_for(16, memory), 4);
        assert_eq!(sandboxes_for(1, memory), 3);
        assert_eq!(sandboxes_for(2, None), 6);
        assert_eq!(sandboxes_for(2, Some(1)), 1);
    }
}

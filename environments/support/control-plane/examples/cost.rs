//! Measures a control plane: its time to start, and its CPU and memory then and 30 s later.

use std::time::{Duration, Instant};

use plumbline_control_plane::{Binaries, ControlPlane};

fn main() -> anyhow::Result<()> {
    plumbline_process::run_if_helper();
    tokio::runtime::Runtime::new()?.block_on(async {
        let binaries = Binaries::ensure(&|step| eprintln!("{step}")).await?;
        let start = Instant::now();
        let plane = ControlPlane::start(&binaries).await?;
        for pause in [0, 30] {
            tokio::select! {
                failure = plane.broken() => return Err(failure),
                () = tokio::time::sleep(Duration::from_secs(pause)) => {}
            }
            println!("after {:.1?}", start.elapsed());
            for (name, usage) in plane.usage() {
                let mebibytes = usage.peak_memory_bytes >> 20;
                println!("  {name:24} {:5.2} CPU s {mebibytes:4} MiB", usage.cpu.as_secs_f64());
            }
        }
        Ok(())
    })
}

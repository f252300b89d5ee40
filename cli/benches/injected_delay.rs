//! How closely a report measures a delay that is known, since the scenario injected it.
//!
//! Nodes join one at a time on the local environment, every other one with its boot delayed. The
//! measured delay is that node's `boot` phase less the median of the nodes that had none.

use std::sync::Arc;

use anyhow::{Result, ensure};
use jiff::SignedDuration;
use plumbline_fixtures as fixtures;
use plumbline_history::{Boot, keys};
use plumbline_reports::{Phase, Report, RunFolder};
use plumbline_runner::{Run, interrupt_on_signal};
use plumbline_selection::Selection;
use plumbline_world::{Capability, Scenario, World, scenario};

const TOLERANCE_MS: f64 = 50.0;
/// A name for each node's pool and workload, and its delay in milliseconds.
const NODES: [(&str, i64); 9] = [
    ("a", 0),
    ("b", 100),
    ("c", 0),
    ("d", 750),
    ("e", 0),
    ("f", 2000),
    ("g", 0),
    ("h", 5000),
    ("i", 0),
];

const SCENARIO: Scenario = scenario!(Faults, "Nodes boot late by known delays.")
    .needs(&[Capability::FakeKubelets])
    .also_on_reference();

async fn run(world: &World) -> plumbline_world::Result {
    for (name, delay) in NODES {
        world.node_pool(fixtures::on_demand().named(name)).await?;
        if delay > 0 {
            world.faults().next_boot(Boot::Delayed(SignedDuration::from_millis(delay))).await?;
        }
        let workload = fixtures::workload(name).select(keys::NODE_POOL, &world.scoped(name));
        world.deploy(workload).await?.ready().await?;
    }
    Ok(())
}

fn main() -> Result<()> {
    plumbline_selection::run_if_helper();
    let boots = boot_times(&execute()?)?;
    let nodes = || NODES.iter().map(|(_, delay)| *delay).zip(&boots);
    let mut plain: Vec<_> =
        nodes().filter(|(delay, _)| *delay == 0).map(|(_, boot)| *boot).collect();
    plain.sort_by(f64::total_cmp);
    let usual = plain[plain.len() / 2];
    println!("boot with no delay: {plain:.0?} ms");
    let mut worst = 0.0_f64;
    for (delay, boot) in nodes().filter(|(delay, _)| *delay > 0) {
        let error = boot - usual - delay as f64;
        println!(
            "injected {delay:>5} ms, measured {:>7.1} ms, error {error:>+6.1} ms",
            boot - usual
        );
        worst = worst.max(error.abs());
    }
    ensure!(worst <= TOLERANCE_MS, "an error of {worst:.0} ms is over {TOLERANCE_MS} ms");
    Ok(())
}

#[tokio::main]
async fn execute() -> Result<Report> {
    let place = tempfile::tempdir()?;
    let folder = RunFolder::create(place.path())?;
    let run = Run {
        parts: vec![SCENARIO.into()],
        repeat: 1,
        folder: &folder,
        rerun_flags: Vec::new(),
        listener: Arc::new(|_| {}),
        interrupt: interrupt_on_signal()?,
    };
    run.on(Selection::from_variables()?.open()?).await?;
    Ok(Report::of(&folder)?)
}

/// In milliseconds, in the order of [`NODES`].
fn boot_times(report: &Report) -> Result<Vec<f64>> {
    let spans = report.scenarios.iter().flat_map(|scenario| scenario.timings.spans());
    let boots: Vec<_> =
        spans.filter(|span| span.phase == Phase::Boot).map(|span| span.seconds * 1000.0).collect();
    ensure!(boots.len() == NODES.len(), "{}", plumbline_reports::terminal::summary(report));
    Ok(boots)
}

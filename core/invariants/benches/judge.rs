//! How long `judge` takes on fleets of growing size.

#[allow(dead_code, unused_imports)]
#[path = "../tests/judge/builder/mod.rs"]
mod builder;

use std::time::Instant;

use builder::*;
use plumbline_history::*;
use plumbline_invariants::{Verdict, judge};

/// The same as the command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PODS_A_NODE: usize = 10;

fn main() {
    println!("nodes  records  seconds  records/s");
    for nodes in [100, 1_000, 10_000] {
        let history = rolled_fleet(nodes);
        let start = Instant::now();
        assert_eq!(judge(&history).verdict, Verdict::Held);
        let (records, seconds) = (history.records.len(), start.elapsed().as_secs_f64());
        println!("{nodes:>5} {records:>8} {seconds:>8.3} {:>10.0}", records as f64 / seconds);
    }
}

/// Every node joins and runs its pods. Then all drift, and are replaced one after another.
fn rolled_fleet(nodes: usize) -> History {
    let mut builder = live().budget("10%");
    for index in 0..nodes {
        let (old, new) = (format!("old-{index}"), format!("new-{index}"));
        let pods =
            |claim: &str| Vec::from_iter((0..PODS_A_NODE).map(|pod| format!("{claim}-{pod}")));
        builder = pods(&old)
            .iter()
            .fold(builder.at(0).join(&old), |builder, pod| start(builder, pod, &old));
        builder = builder.at(30).mark(&old, Conditions::DRIFTED).at(40 + index as i64);
        builder = builder.pick(&old, DisruptionReason::Drifted, &[&new]).join(&new);
        builder = builder.after(1).delete(&old).begin_drain(&old);
        builder = pods(&old).iter().fold(builder, |builder, pod| builder.evict(pod)).after(2);
        builder = pods(&old).iter().fold(builder, |builder, pod| builder.exit(pod));
        builder = pods(&new).iter().fold(builder, |builder, pod| start(builder, pod, &new));
        builder = builder.after(1).tear_down(&old);
    }
    let end = 100 + nodes as i64;
    builder.at(end).script(Script::Settled).end(end).history()
}

fn start(builder: Builder, pod: &str, claim: &str) -> Builder {
    builder.pod(pod, |pod, _| pod.unschedulable = true).run(pod, claim)
}

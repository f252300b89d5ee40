//! What a large fleet costs in time, CPU and memory.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::ListParams;
use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use plumbline_fixtures::web;
use tokio::time::sleep;

use crate::scene::{Scene, readiness};

const NODES: usize = 1000;
const PODS_PER_NODE: usize = 10;
const REST: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_secs(5);

#[tokio::test]
#[ignore = "a benchmark that takes minutes"]
async fn a_thousand_nodes_run_ten_thousand_pods() -> Result<()> {
    let mut scene = Scene::open().await?;
    let mut meter = Meter::start()?;
    let instances: Vec<_> = (0..NODES).map(|_| scene.launch(None)).collect::<Result<_>>()?;
    while ready_nodes(&scene).await? < NODES {
        sleep(LOOK_EVERY).await;
    }
    meter.report("nodes Ready")?;

    let bind =
        async |n: usize| scene.bind(&format!("pod-{n}"), web(), &instances[n % NODES].node).await;
    stream::iter(0..NODES * PODS_PER_NODE)
        .map(bind)
        .buffer_unordered(16)
        .try_collect::<()>()
        .await?;
    let waiting = ListParams::default().fields("status.phase!=Running").limit(1);
    while !scene.pods.list_metadata(&waiting).await?.items.is_empty() {
        sleep(LOOK_EVERY).await;
    }
    meter.report("pods Running")?;

    sleep(REST).await;
    meter.report("at rest")?;
    println!("control plane: {:?}", scene.plane.usage());
    assert_eq!(ready_nodes(&scene).await?, NODES);
    Ok(())
}

async fn ready_nodes(scene: &Scene) -> Result<usize> {
    let nodes = scene.nodes.list(&ListParams::default()).await?;
    Ok(nodes.iter().filter(|node| readiness(node) == Some("True")).count())
}

/// Measures this whole process, the test's own requests included.
struct Meter {
    since: Instant,
    cpu_ms: i64,
}

impl Meter {
    fn start() -> Result<Self> {
        let usage = getrusage(UsageWho::RUSAGE_SELF)?;
        Ok(Self {
            since: Instant::now(),
            cpu_ms: (usage.user_time() + usage.system_time()).num_milliseconds(),
        })
    }

    fn report(&mut self, phase: &str) -> Result<()> {
        let earlier = std::mem::replace(self, Self::start()?);
        let peak_mib = getrusage(UsageWho::RUSAGE_SELF)?.max_rss() / 1024;
        let (wall, cpu_ms) = (earlier.since.elapsed(), self.cpu_ms - earlier.cpu_ms);
        println!("{phase}: {wall:.0?}, {cpu_ms} ms of CPU, peak {peak_mib} MiB");
        Ok(())
    }
}

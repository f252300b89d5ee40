use futures::FutureExt;

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "When one of two nodes that are being consolidated is deleted meanwhile, the other goes too or loses its taint."
)
.needs(&[Aws, FakeCloud, FakeKubelets])
.because(EXACT_PRICES);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().instance_types(&["m5.large"]).budget("0");
    let pool = pool.consolidate(Consolidate::WhenEmptyOrUnderutilized);
    let pair = fixtures::web().replicas(2).cpu("800m");
    let (pool, _, second) = world.occupied_pool(pool, pair).await?;
    // The node with fewer pods comes first in a command.
    let single = world.deploy(fixtures::workload("single").cpu("1200m")).await?;
    let first = single.ready().await?.only_node()?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;
    let slow = world.faults().next_boot(Boot::NotReady).await?;
    let cheaper = |it: PoolSpec| it.instance_types(&["m5.large", "c5.xlarge"]).budget("100%");
    pool.change("allow one cheaper node", cheaper).await?;
    try_join_all([&first, &second].map(Node::tainted)).await?;
    let new = world.claim_besides(&[&first, &second]).await?;
    new.reaches(Milestone::Registered).await?;

    first.delete_claim().await?;
    first.gone().await?;
    slow.heal().await?;

    new.reaches(Milestone::Initialized).await?;
    let ends = futures::future::select_ok([second.gone().boxed(), second.released().boxed()]);
    second.must("goes or loses its taint", ends).await.map(drop)
}

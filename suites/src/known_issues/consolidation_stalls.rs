use plumbline_history::Injection;

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A node is consolidated soon after its pool is edited, although one round met the pool not Ready."
)
.needs(&[Aws, ApiProxy, FakeCloud]);

async fn run(world: &World) -> Result {
    let (pool, big, old) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("big").cpu("6")).await?;
    world.deploy(fixtures::web()).await?.ready().await?;
    big.scale(0).await?;
    world.pause(secs(21), "until no node is nominated for a pod").await;

    // After every edit, the first write of the status makes the pool not Ready, and the next Ready.
    let status = Fault::api_request(Verb::Patch, "nodepools/status", FaultEffect::HoldRequest);
    let status = world.faults().inject(Injection { fault: status, skip: 1, times: None }).await?;
    pool.consolidate().await?;
    world.pause(DRIFT_ROUND, "with the pool's status held").await;
    status.heal().await?;

    // Karpenter looks at a cluster that has not changed every five minutes.
    old.reaches_within(mins(5), Milestone::ClaimGone).await?;
    world.expect_exercised(CONSOLIDATION_SAVES)
}

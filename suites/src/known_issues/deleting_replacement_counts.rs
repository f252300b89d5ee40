use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A node keeps its pods when its replacement is already being deleted by the time that it is seen to be Initialized."
)
.needs(&[ApiProxy, FakeKubelets]);

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    world.faults().until_healed(Fault::Boot(Boot::Delayed(secs(8)))).await?;
    pool.drift().await?;
    let new = world.claim_besides(&[&old]).await?;
    new.reaches(Milestone::Launched).await?;
    world.pause(secs(2), "for the controller to see its own writes").await;

    // The lag widens a window that is otherwise open for about a second.
    let lag = arrange::stale_claims(world).await?;
    new.reaches(Milestone::Initialized).await?;
    new.delete_node().await?;
    new.delete_claim().await?;
    lag.heal().await?;

    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(WORKLOADS_STAY_UP)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A claim stays Initialized when its Node turns not Ready while the controller's view of claims lags."
)
.needs(&[ApiProxy, FakeKubelets]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    world.faults().next_boot(Boot::Delayed(secs(8))).await?;
    world.deploy(fixtures::web()).await?;
    let node = world.first_claim().await?;
    node.reaches(Milestone::Launched).await?;
    world.pause(secs(2), "for the controller to see its own writes").await;
    let lag = arrange::stale_claims(world).await?;
    node.reaches(Milestone::Initialized).await?;

    world.faults().report(&node, (Conditions::READY, Status::False), secs(0)).await?;
    world.pause(secs(4), "for the controller to see the Node").await;
    lag.heal().await?;

    world.pause(secs(45), "for a stale write to be put right").await;
    world.expect_exercised(PROGRESS_IS_KEPT)
}

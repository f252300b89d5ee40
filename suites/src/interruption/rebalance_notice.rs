use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A rebalance recommendation is read and removes nothing.")
        .needs(&[InterruptionQueue])
        .also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::spot()).await?;
    let app = world.deploy(fixtures::web()).await?;
    let node = app.ready().await?.only_node()?;

    world.notify(Notice::Rebalance(node.instance_id().await?)).await?;

    world.queue_drained().await?;
    world.pause(secs(2), "for a deletion that should not come").await;
    node.check_undisturbed("after a rebalance recommendation");
    world.expect_exercised(INTERRUPTION_HANDLED)
}

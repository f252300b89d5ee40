use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A spot warning drains the node, and its replacement avoids the offering that was taken back."
)
.uses_instances()
.needs(&[InterruptionQueue])
.smoke()
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::spot()).await?;
    let app = world.deploy(fixtures::web()).await?;
    let node = app.ready().await?.only_node()?;
    // A warning on the heels of the launch may be lost, and ignoring it would then be excused.
    world.pause(SKEW, "for the controller to know the instance").await;

    world.perform(Action::ReclaimSpot(node.instance_id().await?)).await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(INTERRUPTED_OFFERING_AVOIDED)?;
    world.expect_exercised(INTERRUPTION_HANDLED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A pending pod gets a node that launches, registers and initializes.")
        .smoke()
        .also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web()).await?;

    let node = app.ready().await?.only_node()?;
    node.check_label(keys::CAPACITY_TYPE, "on-demand").await?;
    world.expect_exercised(INITIALIZED_ONLY_WHEN_READY)
}

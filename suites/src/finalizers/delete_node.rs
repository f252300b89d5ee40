use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "Deleting a Node removes its claim and its instance, and the pod gets another node."
)
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web()).await?;
    let node = app.ready().await?.only_node()?;

    node.delete_node().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(RELEASED_IN_ORDER)
}

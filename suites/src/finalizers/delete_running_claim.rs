use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "Deleting a claim drains its Node and ends its instance, and the pod gets another node."
)
.smoke()
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web()).await?;
    let node = app.ready().await?.only_node()?;

    node.delete_claim().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "Deleting a pool removes its nodes, and another pool takes the pods.")
        .also_on_reference();

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web().replicas(2).one_per_node()).await?;
    let nodes = app.ready().await?;
    world.node_pool(fixtures::on_demand().named("heir")).await?;

    pool.delete().await?;

    nodes.gone().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

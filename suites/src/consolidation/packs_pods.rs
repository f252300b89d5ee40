use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Pods that are spread thin over three nodes are packed onto one.");

async fn run(world: &World) -> Result {
    let pool =
        world.node_pool(fixtures::on_demand().require(keys::INSTANCE_TYPE, &["m5.large"])).await?;
    let (app, nodes) = arrange::spread_thin(world, 3).await?;

    pool.consolidate().await?;

    nodes.first_gone().await?;
    pool.has_nodes(1).await?;
    app.ready().await?;
    world.expect_exercised(ONLY_ELIGIBLE_DISRUPTED)
}

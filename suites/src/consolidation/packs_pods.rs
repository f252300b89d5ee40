use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Pods that are spread thin over three nodes are packed onto one.");

async fn run(world: &World) -> Result {
    let pool =
        world.node_pool(fixtures::on_demand().require(keys::INSTANCE_TYPE, &["m5.large"])).await?;
    let (app, nodes) = arrange::spread_thin(world, 3).await?;

    let made = pool.claims_made().len();
    pool.consolidate().await?;

    nodes.must_have_one_picked("as underused").await?;
    pool.must_have_nodes(1).await?;
    pool.check_claims_made(made, "when a node that it has will do");
    app.ready().await?;
    world.expect_exercised(ONLY_ELIGIBLE_DISRUPTED)
}

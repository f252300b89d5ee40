use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "An empty node that drifts goes, although its pool never consolidates.");

async fn run(world: &World) -> Result {
    let (pool, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    app.scale(0).await?;
    app.ready().await?;

    pool.drift().await?;

    node.gone().await?;
    world.expect_exercised(DRIFT_IS_ACTED_ON)
}

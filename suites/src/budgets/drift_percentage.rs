use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A budget of 50% lets two of three drifted nodes go at once.");

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().budget("50%")).await?;
    let app = world.deploy(fixtures::web().replicas(3).one_per_node().exits_after(secs(8))).await?;
    let old = app.ready().await?;

    pool.drift().await?;

    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

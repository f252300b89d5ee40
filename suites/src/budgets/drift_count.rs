use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A budget of three has five drifted nodes replaced three at a time.");

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().budget("3")).await?;
    let app = world.deploy(fixtures::web().replicas(5).one_per_node().exits_after(secs(8))).await?;
    let old = app.ready().await?;

    pool.drift().await?;

    old.gone().await?;
    old.check_peak_disruption(3);
    pool.has_nodes(5).await?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

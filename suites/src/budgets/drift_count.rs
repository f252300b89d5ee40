use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A budget of three has five drifted nodes replaced three at a time.");

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().budget("3")).await?;
    // The controller may start only one command in a round of 11 s, and three must overlap.
    let slow_to_drain = fixtures::web().exits_after(secs(22));
    let app = world.deploy(slow_to_drain.replicas(5).one_per_node()).await?;
    let old = app.ready().await?;

    pool.drift().await?;

    old.gone().await?;
    old.check_peak_disruption(3)?;
    pool.has_nodes(5).await?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

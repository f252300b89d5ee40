use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A budget of 40% has three drifted nodes replaced two at a time.");

async fn run(world: &World) -> Result {
    // Replacements count towards the pool, and 40% of three, four or five nodes rounds up to two.
    let pool = world.node_pool(fixtures::on_demand().budget("40%")).await?;
    let app =
        world.deploy(fixtures::web().replicas(3).one_per_node().exits_after(secs(15))).await?;
    let old = app.ready().await?;

    pool.drift().await?;

    old.gone().await?;
    old.check_peak_disruption(2)?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

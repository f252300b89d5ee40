use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "With a budget of one, drifted nodes are replaced one after the other.")
        .also_on_reference();

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().budget("1")).await?;
    // A node that went within the tolerance between watches could hide a second command.
    let slow_to_drain = fixtures::web().exits_after(secs(10));
    let app = world.deploy(slow_to_drain.replicas(2).one_per_node()).await?;
    let old = app.ready().await?;

    pool.drift().await?;

    old.gone().await?;
    old.check_peak_disruption(1)?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

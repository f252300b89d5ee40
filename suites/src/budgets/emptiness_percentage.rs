use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A budget of 50% lets two of three empty nodes go at once.");

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().budget("50%")).await?;
    let app = world.deploy(fixtures::web().replicas(3).one_per_node()).await?;
    let nodes = app.ready().await?;
    app.scale(0).await?;
    world.pause(secs(11), "until no node is nominated for a pod").await;

    pool.consolidate().await?;

    nodes.must_have_one_picked("as empty").await?;
    nodes.gone().await?;
    nodes.check_peak_disruption(2)?;
    world.expect_exercised(BUDGET_RESPECTED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A budget of zero holds back drift and emptiness until it is raised.");

async fn run(world: &World) -> Result {
    let pool = world
        .node_pool(fixtures::on_demand().budget("0").consolidate(Consolidate::WhenEmpty))
        .await?;
    let app = world.deploy(fixtures::web().replicas(2).one_per_node()).await?;
    let nodes = app.ready().await?;

    app.scale(1).await?;
    pool.drift().await?;
    nodes.drifted().await?;
    world.pause(CONSOLIDATION_ROUND, "under a budget of zero").await;
    nodes.check_undisturbed("under a budget of zero");

    pool.set_budget("100%").await?;
    nodes.gone().await?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

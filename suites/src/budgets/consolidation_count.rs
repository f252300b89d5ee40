use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A budget of two bounds how many underused nodes are packed in one step.");

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().require(keys::INSTANCE_TYPE, &["m5.large"]).budget("2");
    let pool = world.node_pool(pool).await?;
    let (app, nodes) = arrange::spread_thin(world, 4).await?;

    pool.consolidate().await?;

    nodes.must_have_one_picked("as underused").await?;
    nodes.first_gone().await?;
    pool.set_budget("0").await?;
    app.ready().await?;
    nodes.check_peak_disruption(2)?;
    world.expect_exercised(BUDGET_RESPECTED)
}

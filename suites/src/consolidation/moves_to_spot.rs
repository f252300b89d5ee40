use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "An on-demand node is exchanged for spot once its pool allows that.");

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    let either = [CapacityType::OnDemand, CapacityType::Spot];
    pool.change("allow spot", |pool| pool.capacity(&either)).await?;
    pool.consolidate().await?;

    old.check_disrupted_as("Underutilized").await?;
    app.ready().await?.only_node()?.check_label(keys::CAPACITY_TYPE, "spot").await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A node that is far too large for what is left on it is exchanged for a smaller one."
);

async fn run(world: &World) -> Result {
    let (pool, big, old) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("big").cpu("6")).await?;
    let small = world.deploy(fixtures::web()).await?;
    small.ready().await?;

    let before = arrange::millicores(&old).await?;
    big.scale(0).await?;
    pool.consolidate().await?;

    old.check_disrupted_as("Underutilized").await?;
    let new = small.ready().await?.only_node()?;
    let after = arrange::millicores(&new).await?;
    new.check("has fewer CPUs", after.is_some() && after < before, (before, after));
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

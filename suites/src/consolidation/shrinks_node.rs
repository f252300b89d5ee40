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

    big.scale(0).await?;
    pool.consolidate().await?;

    old.check_disrupted_as("Underutilized").await?;
    let new = small.ready().await?.only_node()?;
    let types = [old.label(keys::INSTANCE_TYPE).await?, new.label(keys::INSTANCE_TYPE).await?];
    new.check("is of another type", types[0] != types[1], &types);
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A PodDisruptionBudget that allows nothing keeps an oversized node until it is lifted."
);

async fn run(world: &World) -> Result {
    let (pool, big, old) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("big").cpu("6")).await?;
    let small = world.deploy(fixtures::web()).await?;
    small.ready().await?;
    let budget = small.allow_unavailable(0).await?;

    big.scale(0).await?;
    pool.consolidate().await?;
    world.pause(CONSOLIDATION_ROUND, "with the budget in place").await;
    old.check_undisturbed("while its pod's budget allows nothing");

    budget.delete().await?;
    old.check_disrupted_as("Underutilized").await?;
    small.ready().await?;
    world.expect_exercised(PROTECTED_POD_SPARES_NODE)
}

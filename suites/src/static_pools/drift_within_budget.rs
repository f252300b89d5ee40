use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A drifted static pool with no limit is replaced at the pace of its budget.")
        .feature_gates(&["StaticCapacity"])
        .since(1, 8);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().replicas(2).budget("1")).await?;
    let old = pool.has_nodes(2).await?;

    pool.drift().await?;

    old.must_have_one_picked("as drifted").await?;
    old.gone().await?;
    old.check_peak_disruption(1)?;
    pool.has_nodes(2).await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

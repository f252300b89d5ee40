use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Core, "A drifted static pool is replaced at the pace of its node limit where that is tighter than its budget.").feature_gates(&["StaticCapacity"]).since(1, 8);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().replicas(2).limit("nodes", 3)).await?;
    let old = pool.has_nodes(2).await?;

    pool.drift().await?;

    old.must_have_one_picked("as drifted").await?;
    old.gone().await?;
    pool.has_nodes(2).await?;
    world.check_eq(
        "it never has more than three claims",
        world.look(|view| view.peak(|it| it.claims.len())),
        3,
    );
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

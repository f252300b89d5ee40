use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Core, "A static pool grows and shrinks with its replicas, never past its limit, and takes its nodes along when deleted.").feature_gates(&["StaticCapacity"]).since(1, 8);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().replicas(2).limit("nodes", 3)).await?;
    pool.must_have_nodes(2).await?;

    pool.change("more replicas than its limit", |pool| pool.replicas(5)).await?;
    pool.must_have_nodes(3).await?;
    pool.change("one replica", |pool| pool.replicas(1)).await?;
    let last = pool.must_have_nodes(1).await?;
    pool.delete().await?;

    last.gone().await?;
    world.check_eq(
        "it never has more than three claims",
        world.look(|view| view.peak(|it| it.claims.len())),
        3,
    );
    world.expect_exercised(DELETION_HAS_CAUSE)
}

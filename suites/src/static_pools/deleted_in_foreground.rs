use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A static pool that is deleted in the foreground launches nothing in place of the nodes that go with it."
)
.feature_gates(&["StaticCapacity"])
.since(1, 8);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().replicas(2)).await?;
    let nodes = pool.must_have_nodes(2).await?;

    pool.object.delete_in_foreground().await?;

    nodes.gone().await?;
    pool.check_claims_made(2, "once it is being deleted");
    Ok(())
}

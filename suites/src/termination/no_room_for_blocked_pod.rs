use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A protected pod on a deleted node gets no new node until it may be evicted.");

async fn run(world: &World) -> Result {
    let (pool, app, node) =
        world.occupied_pool(fixtures::on_demand(), fixtures::web().protected()).await?;

    node.delete_claim().await?;
    node.tainted().await?;
    world.pause(secs(5), "for a claim that should not come").await;
    pool.check_claims_made(1, "while its only pod cannot move");
    app.unprotect().await?;

    app.ready_besides(&node).await?;
    node.gone().await
}

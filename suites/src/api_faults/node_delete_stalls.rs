use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A node keeps its taint while its claim is deleting and the delete of its Node is held up."
)
.needs(&[ApiProxy]);

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let stall = world
        .faults()
        .until_healed(Fault::api_request(Verb::Delete, "nodes", FaultEffect::HoldRequest))
        .await?;

    pool.drift().await?;
    stall.struck().await?;
    world.pause(DRIFT_ROUND, "with the Node's delete held").await;
    stall.heal().await?;

    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(TAINT_KEPT_WHILE_DELETING)
}

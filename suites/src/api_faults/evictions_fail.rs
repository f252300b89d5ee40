use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "An instance is not terminated while the evictions of its pods fail.")
        .needs(&[ApiProxy]);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let refusal = Fault::api_request(
        Verb::Create,
        "pods/eviction",
        FaultEffect::refuse(500, "InternalError"),
    );
    let refusals = world.faults().until_healed(refusal).await?;

    node.delete_claim().await?;
    refusals.struck().await?;
    world.pause(secs(7), "with evictions failing").await;
    refusals.heal().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)
}

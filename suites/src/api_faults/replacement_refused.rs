use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Faults, "A drifted node is still replaced after the first attempt to create its replacement was refused.").needs(&[ApiProxy]);

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let refusal =
        Fault::api_request(Verb::Create, "nodeclaims", FaultEffect::refuse(403, "Forbidden"));
    let refusal = world.faults().once(refusal).await?;

    pool.drift().await?;

    refusal.struck().await?;
    refusal.heal().await?;
    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(DRIFT_IS_ACTED_ON)
}

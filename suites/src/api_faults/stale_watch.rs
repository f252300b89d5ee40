use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A node is replaced safely while the controller's view of claims lags behind."
)
.needs(&[ApiProxy]);

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let lag = Fault::api_request(Verb::Watch, "nodeclaims", FaultEffect::Delay(secs(2)));
    let lag = world.faults().until_healed(lag).await?;

    pool.drift().await?;

    lag.struck().await?;
    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

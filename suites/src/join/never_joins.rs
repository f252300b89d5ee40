use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "An instance that never joins is terminated after the timeout, and its pod gets another node."
)
.needs(&[FailedBoots])
.smoke()
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let broken_boot = world.faults().next_boot(Boot::NeverJoins).await?;
    let app = world.deploy(fixtures::web()).await?;
    let lost = world.first_claim().await?;
    world.expect_failure(INSTANCE_JOINS, &lost);
    broken_boot.struck().await?;
    broken_boot.heal().await?;

    lost.run_out_registration().await?;

    lost.gone().await?;
    app.ready().await?;
    world.expect_exercised(UNJOINED_CLAIM_REMOVED)
}

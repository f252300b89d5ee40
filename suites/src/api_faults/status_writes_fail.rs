use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A claim whose launch cannot be written down for minutes still causes only one instance."
)
.needs(&[Aws, ApiProxy]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let refusal = Fault::api_request(
        Verb::Patch,
        "nodeclaims/status",
        FaultEffect::refuse(500, "InternalError"),
    );
    let refusals = world.faults().until_healed(refusal).await?;
    // Without a Node, nothing but the controller's own back-off has it look at the claim again.
    let broken_boot = world.faults().next_boot(Boot::NeverJoins).await?;
    let app = world.deploy(fixtures::web()).await?;
    let unwritten = world.first_claim().await?;
    broken_boot.struck().await?;

    world.pause(secs(140), "until the back-off is longer than a minute").await;

    refusals.heal().await?;
    unwritten.delete_claim().await?;
    unwritten.gone().await?;
    app.ready().await?;
    world.expect_exercised(ONE_INSTANCE_PER_CLAIM)
}

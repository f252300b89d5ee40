use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A claim that is deleted before it has an instance goes, and provisioning goes on."
)
.needs(&[FakeCloud])
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let refusal = Fault::cloud_call("CreateFleet", FaultEffect::refuse(400, "PendingVerification"));
    let refusals = world.faults().until_healed(refusal).await?;
    let app = world.deploy(fixtures::web()).await?;
    let unlaunched = world.first_claim().await?;
    refusals.struck().await?;

    unlaunched.delete_claim().await?;

    unlaunched.gone().await?;
    refusals.heal().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

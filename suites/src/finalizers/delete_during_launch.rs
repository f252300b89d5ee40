use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A claim that is deleted while its launch is in flight outlives the instance."
)
.needs(&[FakeCloud])
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let held_reply =
        world.faults().once(Fault::cloud_call("CreateFleet", FaultEffect::HoldReply)).await?;
    let app = world.deploy(fixtures::web()).await?;
    let launching = world.first_claim().await?;
    held_reply.struck().await?;

    launching.delete_claim().await?;
    world.pause(secs(4), "with the reply to the launch held back").await;
    held_reply.heal().await?;

    launching.gone().await?;
    app.ready().await?;
    world.expect_exercised(INSTANCE_ENDS_BEFORE_CLAIM)
}

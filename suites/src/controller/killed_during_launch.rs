use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A launch that the controller did not live to record leaves no instance without a claim."
)
.needs(&[Aws, FakeCloud, OwnController]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let held_reply =
        world.faults().once(Fault::cloud_call("CreateFleet", FaultEffect::HoldReply)).await?;
    let app = world.deploy(fixtures::web()).await?;
    held_reply.struck().await?;

    world.perform(Action::KillController).await?;
    held_reply.heal().await?;
    world.perform(Action::StartController).await?;

    app.ready().await?;
    world.expect_exercised(NOTHING_LEAKS)
}

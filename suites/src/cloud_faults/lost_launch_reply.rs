use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "A launch whose reply is lost leaves no instance without a claim.")
        .needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let loss =
        world.faults().once(Fault::cloud_call("CreateFleet", FaultEffect::LoseReply)).await?;

    let app = world.deploy(fixtures::web()).await?;

    loss.struck().await?;
    app.ready().await?;
    world.expect_exercised(NOTHING_LEAKS)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "A claim and its Node stay for as long as the instance is shutting down.")
        .needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let hang = world.faults().once(Fault::HangInShutdown).await?;

    node.delete_claim().await?;
    hang.struck().await?;
    world.pause(secs(12), "with the instance shutting down").await;
    hang.heal().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(INSTANCE_ENDS_BEFORE_CLAIM)
}

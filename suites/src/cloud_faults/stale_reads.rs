use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "A node that EC2 does not list yet still joins, and is not taken for gone.")
        .needs(&[Aws, FakeCloud, OwnController]);

async fn run(world: &World) -> Result {
    let staleness = world.faults().once(Fault::StaleReads).await?;

    let (_, _, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    staleness.struck().await?;
    // A controller looks for claims without an instance as it starts, and then every two minutes.
    world.restart_controller().await?;
    world.pause(secs(8), "with EC2 denying the instance").await;
    node.check_undisturbed("while EC2 does not list it");
    world.expect_exercised(NOTHING_LEAKS)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "A drain goes on after the controller is killed in the middle of it.")
        .needs(&[OwnController]);

async fn run(world: &World) -> Result {
    let (_, app, node) =
        world.occupied_pool(fixtures::on_demand(), fixtures::web().exits_after(secs(10))).await?;
    node.delete_claim().await?;
    app.stopping().await?;

    world.restart_controller().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)
}

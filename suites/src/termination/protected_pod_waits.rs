use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "With no deadline, a protected pod holds up the drain until its annotation is taken off."
);

async fn run(world: &World) -> Result {
    let (_, app, node) =
        world.occupied_pool(fixtures::on_demand(), fixtures::web().protected()).await?;

    node.delete_claim().await?;
    node.reaches(Milestone::Draining).await?;
    world.pause(secs(8), "with the pod protected").await;
    node.check_not_yet(Milestone::InstanceTerminating, "under a protected pod");
    app.unprotect().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(PROTECTED_POD_NOT_EVICTED)
}

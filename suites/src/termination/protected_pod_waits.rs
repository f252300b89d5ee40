use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "With no deadline, a protected pod holds up the drain and its later tiers, but not its neighbour, until its annotation is taken off."
);

async fn run(world: &World) -> Result {
    let (_, app, node) =
        world.occupied_pool(fixtures::on_demand(), fixtures::web().protected()).await?;
    let neighbour = world.deploy(fixtures::workload("neighbour")).await?;
    let daemon = world.deploy(fixtures::daemon("daemon")).await?;
    try_join_all([&neighbour, &daemon].map(App::ready)).await?;

    node.delete_claim().await?;
    neighbour.must_stop("beside a protected one").await?;
    world.pause(secs(8), "with the pod protected").await;
    node.check_not_yet(Milestone::InstanceTerminating, "under a protected pod");
    if world.runs_at_least(1, 1) {
        daemon.check_undisturbed("before the protected pod");
    }
    app.unprotect().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(PROTECTED_POD_NOT_EVICTED)
}

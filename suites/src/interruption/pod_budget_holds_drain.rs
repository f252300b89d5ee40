use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A strict budget holds up the drain of an interrupted node until it is lifted.")
        .needs(&[InterruptionQueue]);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::spot(), fixtures::web().replicas(2)).await?;
    let budget = app.allow_unavailable(0).await?;

    world.notify(Notice::SpotWarning(node.instance_id().await?)).await?;

    node.reaches(Milestone::Draining).await?;
    world.pause(secs(6), "with the budget in place").await;
    app.check_undisturbed("against its budget");
    budget.delete().await?;
    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(INTERRUPTION_HANDLED)
}

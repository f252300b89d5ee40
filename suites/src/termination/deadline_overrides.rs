use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A protected pod, and one under a strict budget, are deleted just in time to stop by the node's deadline."
);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().termination_grace(secs(20));
    let (_, protected, node) =
        world.occupied_pool(pool, fixtures::web().protected().grace(secs(8))).await?;
    let budgeted = world.deploy(fixtures::workload("budgeted").grace(secs(8))).await?;
    budgeted.ready().await?;
    budgeted.allow_unavailable(0).await?;

    node.delete_claim().await?;

    let deleted = node.deletion_stamp().await?;
    for app in [&protected, &budgeted] {
        let spared_for = app.stopping().await?.duration_since(deleted);
        world.check(
            &format!("{} runs until its grace is due", app.name()),
            spared_for > secs(10),
            spared_for,
        );
        world.check(
            &format!("{} has time to stop by the deadline", app.name()),
            spared_for < secs(18),
            spared_for,
        );
    }
    node.gone().await?;
    protected.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

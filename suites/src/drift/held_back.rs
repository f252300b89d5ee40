use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A PodDisruptionBudget, or do-not-disrupt on the Node, keeps a drifted node until it is lifted."
);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand;
    let (first_pool, app, budgeted) =
        world.occupied_pool(pool(), fixtures::workload("budgeted")).await?;
    let (second_pool, _, protected) =
        world.occupied_pool(pool(), fixtures::workload("protected")).await?;
    let budget = app.allow_unavailable(0).await?;
    protected.set_protected(true).await?;

    first_pool.drift().await?;
    second_pool.drift().await?;
    budgeted.reaches(Milestone::Drifted).await?;
    protected.reaches(Milestone::Drifted).await?;
    world.pause(DRIFT_ROUND, "with both nodes held back").await;
    budgeted.check_undisturbed("while its pod's budget allows nothing");
    protected.check_undisturbed("while it is annotated");

    budget.delete().await?;
    protected.set_protected(false).await?;
    budgeted.gone().await?;
    protected.gone().await?;
    world.expect_exercised(PROTECTED_NODE_SPARED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A budget of zero for drift keeps a drifted node, and lets an empty one go.");

async fn run(world: &World) -> Result {
    let budgets = json!([{"nodes": "0", "reasons": ["Drifted"]}, {"nodes": "100%"}]);
    let pool = fixtures::on_demand().consolidate(Consolidate::WhenEmpty);
    let (drifting, _, drifted) = world
        .occupied_pool(pool.clone().budgets(budgets.clone()), fixtures::workload("drifting"))
        .await?;
    let (_, leaving, emptied) =
        world.occupied_pool(pool.budgets(budgets), fixtures::workload("leaving")).await?;

    drifting.drift().await?;
    drifted.reaches(Milestone::Drifted).await?;
    leaving.scale(0).await?;

    emptied.check_disrupted_as("Empty").await?;
    drifted.check_undisturbed("while the budget for drift is zero");
    world.expect_exercised(BUDGET_RESPECTED)
}

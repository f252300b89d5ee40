use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "Under WhenEmpty, a node goes once its last pod has, and an occupied one stays."
)
.smoke();

async fn run(world: &World) -> Result {
    let pool = || fixtures::on_demand().consolidate(Consolidate::WhenEmpty);
    let (_, leaving, emptied) = world.occupied_pool(pool(), fixtures::workload("leaving")).await?;
    let (_, _, occupied) = world.occupied_pool(pool(), fixtures::workload("staying")).await?;

    leaving.scale(0).await?;

    emptied.check_disrupted_as("Empty").await?;
    occupied.check_undisturbed("while it has a pod");
    world.expect_exercised(ONLY_ELIGIBLE_DISRUPTED)
}

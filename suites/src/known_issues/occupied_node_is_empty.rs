use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A pod with the lowest deletion cost keeps its node in a pool that removes only empty ones."
);

async fn run(world: &World) -> Result {
    let lowest = i32::MIN.to_string();
    let app = fixtures::web().annotation("controller.kubernetes.io/pod-deletion-cost", &lowest);
    let pool = fixtures::on_demand().consolidate(Consolidate::WhenEmpty);
    let (pool, _, node) = world.occupied_pool(pool.budget("0"), app).await?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    pool.set_budget("100%").await?;

    world.pause(CONSOLIDATION_ROUND + secs(5), "with the pod running").await;
    node.check_undisturbed("while its pod has nowhere else to go");
    Ok(())
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A drifted node stays while one of its pods is under two budgets, since the Eviction API would refuse that pod."
);

async fn run(world: &World) -> Result {
    let (pool, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    app.allow_unavailable(1).await?;
    let second = app.pod_budget("second", json!({"maxUnavailable": 1}), 1).await?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    pool.drift().await?;
    world.pause(DRIFT_ROUND, "with the pod under two budgets").await;
    node.check_undisturbed("while its pod cannot be evicted");
    second.delete().await?;

    node.check_disrupted_as("Drifted").await?;
    app.ready().await.map(drop)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A drain takes ordinary pods, then daemons, then critical pods of either class, then critical daemons."
)
.smoke();

async fn run(world: &World) -> Result {
    let slow = |app: fixtures::WorkloadSpec| app.exits_after(secs(4));
    let (pool, _, node) = world.occupied_pool(fixtures::on_demand(), slow(fixtures::web())).await?;
    let others = [
        fixtures::daemon("daemon"),
        fixtures::workload("critical").critical(),
        fixtures::workload("cluster-critical").cluster_critical(),
        fixtures::daemon("critical-daemon").critical(),
        fixtures::daemon("cluster-critical-daemon").cluster_critical(),
    ];
    let others = try_join_all(others.map(|app| world.deploy(slow(app)))).await?;
    try_join_all(others.iter().map(App::ready)).await?;
    // A drain need not know of a pod that was bound a moment before it.
    world.pause(SKEW + secs(1), "for the controller to see every pod").await;

    pool.delete().await?;

    node.gone().await?;
    let last = node.node_when("exist", |_| true).await?;
    let excluded = last.meta.label("node.kubernetes.io/exclude-from-external-load-balancers");
    node.check("is taken out of load balancers", excluded.is_some(), excluded);
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)?;
    world.expect_exercised(DRAIN_TIERS_IN_ORDER)
}

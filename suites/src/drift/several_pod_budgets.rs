use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "One blocked pod among many keeps a drifted node, and a budget with room, in another namespace or open to unready pods does not."
)
.needs(&[WholeCluster]);

async fn run(world: &World) -> Result {
    let strict = || json!({"maxUnavailable": 0});
    let open = || json!({"maxUnavailable": 0, "unhealthyPodEvictionPolicy": "AlwaysAllow"});
    let app = fixtures::workload;
    let (one_strict, one_protected, unready, healthy, roomy, evictable) = futures::try_join!(
        budgeted(world, app("one-strict"), Some((strict(), 0))),
        budgeted(world, app("one-protected").protected(), None),
        budgeted(world, app("unready").never_ready(), Some((strict(), 0))),
        budgeted(world, app("healthy"), Some((open(), 0))),
        budgeted(world, app("roomy"), Some((json!({"maxUnavailable": 1}), 1))),
        budgeted(world, app("evictable").never_ready(), Some((open(), 0))),
    )?;
    for (name, (pool, _)) in [("crowd", &one_strict), ("throng", &one_protected)] {
        let crowd = app(name).replicas(4).cpu("10m").select(keys::NODE_POOL, pool.name());
        let crowd = world.deploy(crowd).await?;
        crowd.ready().await?;
        crowd.allow_unavailable(1).await?;
    }
    let mut foreign = app("roomy").pod_budget(&world.scoped("foreign"), strict());
    foreign["metadata"]["namespace"] = "default".into();
    let foreign = world.create(foreign).await?;
    let held = [
        (&one_strict, "while one of its pods has a strict budget"),
        (&one_protected, "while one of its pods is protected"),
        (&unready, "while a strict budget covers its unready pod"),
        (&healthy, "while its budget lets only unready pods go"),
    ];
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    let pools = held.iter().map(|(it, _)| &it.0).chain([&roomy.0, &evictable.0]);
    try_join_all(Vec::from_iter(pools.map(Pool::drift))).await?;

    let picked = roomy.1.must_be_picked("while its pod's own budget has room").await;
    foreign.delete().await?;
    picked?;
    evictable.1.must_be_picked("while its budget lets its unready pod go").await?;
    world.pause(DRIFT_ROUND, "with the other nodes held back").await;
    held.iter().for_each(|((_, node), why)| node.check_undisturbed(why));
    world.expect_exercised(PROTECTED_POD_SPARES_NODE)
}

/// A pool and a node for the workload, which gets this budget, which allows so many evictions.
async fn budgeted(
    world: &World,
    app: WorkloadSpec,
    budget: Option<(serde_json::Value, i32)>,
) -> Result<(Pool<'_>, Node<'_>)> {
    let pool = world.node_pool(fixtures::on_demand().named(app.name)).await?;
    let app = world.deploy(app.select(keys::NODE_POOL, pool.name())).await?;
    let node = pool.has_nodes(1).await?.only_node()?;
    app.must_be_scheduled().await?;
    if let Some((spec, allows)) = budget {
        app.pod_budget(app.name(), spec, allows).await?;
    }
    Ok((pool, node))
}

use crate::prelude::*;

const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A node with only a daemon goes as empty, but not one with a protected daemon, one that a pending pod is meant for, or one whose pool never consolidates."
);

async fn run(world: &World) -> Result {
    let pool = || fixtures::on_demand().consolidate(Consolidate::WhenEmpty);
    let costing = |name, cost| fixtures::workload(name).annotation(DELETION_COST, cost);
    let (plain, guarded, kept, (.., cheap), ()) = futures::try_join!(
        emptied(world, pool(), "plain", fixtures::daemon("agent")),
        emptied(world, pool(), "guarded", fixtures::daemon("guard").protected()),
        emptied(world, fixtures::on_demand(), "kept", fixtures::daemon("keeper")),
        world.occupied_pool(pool(), costing("cheap", "-1000")),
        awaited(world, pool()),
    )?;

    plain.must_be_picked("with only a daemon on it").await?;

    world.pause(DRIFT_ROUND, "for other nodes to be picked").await;
    guarded.check_undisturbed("while its daemon is protected");
    kept.check_undisturbed("while consolidateAfter is Never");
    cheap.check_undisturbed("while its pod costs something to move");
    world.expect_exercised(ONLY_ELIGIBLE_DISRUPTED)
}

async fn emptied<'w>(
    world: &'w World,
    pool: PoolSpec,
    name: &'static str,
    daemon: WorkloadSpec,
) -> Result<Node<'w>> {
    let daemon = world.deploy(daemon.select(keys::NODE_POOL, &world.scoped(name))).await?;
    let (_, app, node) = world.occupied_pool(pool, fixtures::workload(name)).await?;
    daemon.ready().await?;
    app.scale(0).await?;
    Ok(node)
}

/// Plays a scheduler that finds no node for a pod, and is then slow to try again.
async fn awaited(world: &World, pool: PoolSpec) -> Result {
    let pool = world.node_pool(pool.named("awaited")).await?;
    let pod = fixtures::workload("pending").kind(WorkloadKind::Pod);
    let pod = pod.select(keys::NODE_POOL, pool.name()).pods_with(json!({"schedulerName": "slow"}));
    let app = world.deploy(pod).await?;
    let refusal = json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]);
    let object = world.object(Resource::pods(world.scope()), app.name());
    object.edit_status(|status| status["conditions"] = refusal.clone()).await?;
    let node = pool.must_make_claims(1).await?.only_node()?;
    node.reaches(Milestone::Initialized).await?;
    // Any longer, and the pod would rightly count as one that its node cannot take.
    world.pause(CONSOLIDATION_ROUND, "with the pod pending beside its node").await;
    node.check_undisturbed("while a pending pod is meant for it");
    app.delete().await
}

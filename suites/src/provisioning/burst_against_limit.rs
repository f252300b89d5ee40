use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A burst of pods fills a pool up to its limit of CPUs or of memory and no further, and a raised limit admits only the difference."
);

async fn run(world: &World) -> Result {
    world.default_class().await?;
    // An m5.large has 2 CPUs and a little under 8Gi.
    let (by_cpu, by_memory) = futures::try_join!(
        burst(world, "cpu", json!({"cpu": "6"}), 3),
        burst(world, "memory", json!({"cpu": "100", "memory": "20Gi"}), 2),
    )?;
    world.pause(secs(12), "for the pending pods to be tried again").await;
    by_cpu.check_claims_made(3, "under a limit of 6 CPUs");
    by_memory.check_claims_made(2, "under a limit of 20Gi");
    let counted = by_cpu.object.get().await?["status"]["resources"]["cpu"].take();
    world.check_eq("the pool's status counts its CPUs", counted.as_str(), Some("6"));

    by_cpu.change("a limit of 9 CPUs", |pool| pool.limit("cpu", 9)).await?;
    if world.runs_at_least(1, 11) {
        let limits = json!({"limits": {"memory": "100Gi", "nodes": "2"}});
        by_memory.change("a limit of two nodes", |pool| pool.with(limits)).await?;
    }

    by_cpu.must_make_claims(4).await?;
    world.pause(secs(4), "for claims that should not come").await;
    by_cpu.check_claims_made(4, "under a limit of 9 CPUs");
    by_memory.check_claims_made(2, "at its limit");
    Ok(())
}

async fn burst<'w>(
    world: &'w World,
    name: &'static str,
    limits: serde_json::Value,
    fitting: usize,
) -> Result<Pool<'w>> {
    let app = fixtures::workload(name).replicas(6).one_per_node();
    world
        .deploy(app.select(keys::NODE_POOL, &world.scoped(name)))
        .await?
        .all_unschedulable()
        .await?;
    let pool = fixtures::on_demand().named(name).instance_types(&["m5.large"]);
    let pool = world.node_pool(pool.with(json!({"limits": limits}))).await?;
    for node in pool.must_make_claims(fitting).await?.iter() {
        node.reaches(Milestone::Initialized).await?;
    }
    Ok(pool)
}

use crate::prelude::*;

const TAINTS: [&str; 2] = ["plumbline.test/network", "plumbline.test/storage"];
/// A cloud controller manager's, which no pool has to list.
const EPHEMERAL: &str = "node.cloudprovider.kubernetes.io/uninitialized";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim is initialized only once the last of its startup and ephemeral taints is gone, whichever that is, and causes no second node meanwhile."
);

async fn run(world: &World) -> Result {
    let cases = [("first", TAINTS[0]), ("second", TAINTS[1]), ("ephemeral", EPHEMERAL)];
    try_join_all(cases.map(|(name, last)| async move {
        let pool = TAINTS.into_iter().fold(fixtures::on_demand(), PoolSpec::startup_taint);
        let pool = world.node_pool(pool.named(name)).await?;
        let app =
            world.deploy(fixtures::workload(name).select(keys::NODE_POOL, pool.name())).await?;
        let node = pool.must_make_claims(1).await?.only_node()?;
        node.reaches(Milestone::Registered).await?;
        node.reaches(Milestone::NodeReady).await?;
        if last == EPHEMERAL {
            node.add_taint(EPHEMERAL, "NoSchedule").await?;
        }

        for taint in TAINTS.into_iter().filter(|taint| *taint != last) {
            node.remove_taint(taint).await?;
        }

        world.pause(secs(12), &format!("with {last} in place")).await;
        // A real cloud controller manager lifts its own taint.
        if last != EPHEMERAL {
            node.check_not_yet(Milestone::Initialized, "under one of its startup taints");
        }
        node.remove_taint(last).await?;
        app.ready().await?;
        pool.check_claims_made(1, "for one pod");
        Result::Ok(())
    }))
    .await?;
    world.expect_exercised(INITIALIZED_ONLY_WHEN_READY)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A burst of pods does not take a pool past its limit of nodes (core#2915)."
);

async fn run(world: &World) -> Result {
    world.default_class().await?;
    let app = world.deploy(fixtures::web().replicas(4).one_per_node()).await?;
    let are_pending =
        |view: &View| view.pods_of(app.name()).filter(|pod| pod.unschedulable).count() == 4;
    world.until_true("four pods to be pending", are_pending).await?;

    world.node_pool(fixtures::on_demand().limit("nodes", 2)).await?;

    world.first_claim().await?.reaches(Milestone::Initialized).await?;
    world.pause(SKEW, "for the rest of the batch to launch").await;
    world.expect_exercised(LIMITS_HOLD)
}

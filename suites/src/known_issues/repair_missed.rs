use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A node is repaired although it turned unhealthy while the controller's view of claims lagged behind its launch."
)
.needs(&[Aws, ApiProxy, FakeCloud, FakeKubelets])
.feature_gates(&["NodeRepair"])
.since(1, 2);

async fn run(world: &World) -> Result {
    let (app, lag) = arrange::launch_with_stale_claims(world, fixtures::on_demand()).await?;
    let node = app.ready().await?.only_node()?;

    world.faults().report(&node, ("KernelReady", Status::False), mins(31)).await?;
    world.pause(secs(2), "for the controller to see the Node").await;
    lag.heal().await?;

    node.must("is repaired", node.reaches(Milestone::Deleting)).await.map(drop)
}

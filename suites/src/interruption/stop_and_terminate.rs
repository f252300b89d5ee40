use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Aws, "An instance that is stopped, or terminated, behind Karpenter's back loses its claim and its Node.").uses_instances().needs(&[InterruptionQueue]).also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    // With any grace, the drain would wait a minute for a dead kubelet to confirm the stop.
    let app = world.deploy(fixtures::web().replicas(2).one_per_node().grace(secs(0))).await?;
    let [stopped, terminated] = app.ready().await?.exactly()?;

    world.perform(Action::StopInstance(stopped.instance_id().await?)).await?;
    world.perform(Action::TerminateInstance(terminated.instance_id().await?)).await?;

    stopped.gone().await?;
    terminated.gone().await?;
    app.ready().await?;
    world.expect_exercised(INTERRUPTION_HANDLED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A claim that counts as registered, with neither an instance nor a Node, is collected."
)
.uses_instances()
.controller(ControllerSettings { interruption_queue: false, ..ControllerSettings::DEFAULT });

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    world.perform(Action::KillController).await?;

    world.perform(Action::TerminateInstance(node.instance_id().await?)).await?;
    node.reaches(Milestone::InstanceTerminated).await?;
    world.step("strip the Node's finalizer");
    node.node_object().await?.patch(json!({"metadata": {"finalizers": null}})).await?;
    node.delete_node().await?;
    app.delete().await?;
    world.perform(Action::StartController).await?;

    node.reaches_within(mins(2), Milestone::ClaimGone).await?;
    world.expect_exercised(DEAD_INSTANCE_CLAIM_COLLECTED)
}

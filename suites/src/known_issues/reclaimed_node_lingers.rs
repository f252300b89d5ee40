use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A node whose instance EC2 has taken goes, although its pod has an hour of grace (aws#9226, aws#9479)."
)
.uses_instances()
.needs(&[Aws, InterruptionQueue]);

async fn run(world: &World) -> Result {
    let slow = fixtures::web().exits_after(mins(60));
    let (_, app, node) = world.occupied_pool(fixtures::spot(), slow).await?;
    let instance = node.instance_id().await?;
    world.pause(SKEW, "for the controller to know the instance").await;
    world.notify(Notice::SpotWarning(instance.clone())).await?;
    app.stopping().await?;

    world.perform(Action::TerminateInstance(instance)).await?;

    node.reaches_within(mins(2), Milestone::ClaimGone).await?;
    world.expect_exercised(NOTICES_ARE_ACTED_ON)
}

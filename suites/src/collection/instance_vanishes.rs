use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "With no queue to tell of it, a terminated instance still loses its claim and its Node."
)
.uses_instances()
.controller(ControllerSettings { interruption_queue: false, ..ControllerSettings::DEFAULT });

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    world.perform(Action::TerminateInstance(node.instance_id().await?)).await?;

    node.reaches_within(mins(2), Milestone::ClaimGone).await?;
    app.ready().await?;
    world.expect_exercised(DEAD_INSTANCE_CLAIM_COLLECTED)
}

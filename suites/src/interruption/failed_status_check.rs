use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "An instance that has been failing its status check is replaced, with no queue at all."
)
.needs(&[FakeCloud])
.controller(ControllerSettings { interruption_queue: false, ..ControllerSettings::DEFAULT })
.since(1, 12);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    world
        .perform(Action::FailStatusCheck { instance: node.instance_id().await?, age: mins(3) })
        .await?;

    node.reaches_within(mins(1), Milestone::ClaimGone).await?;
    app.ready().await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}

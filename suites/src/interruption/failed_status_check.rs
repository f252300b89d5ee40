use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "An instance that has been failing its status check is replaced, with no queue at all, and one that has only just failed is not."
)
.needs(&[FakeCloud])
.because("a real one cannot be told to fail a status check as of a given time")
.controller(ControllerSettings { interruption_queue: false, ..ControllerSettings::DEFAULT })
.since(1, 12);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let (_, _, recent) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("recent")).await?;
    let instance = recent.instance_id().await?;
    world.perform(Action::FailStatusCheck { instance, age: secs(0) }).await?;

    world
        .perform(Action::FailStatusCheck { instance: node.instance_id().await?, age: mins(3) })
        .await?;

    node.must("is replaced", node.reaches_within(mins(1), Milestone::Deleting)).await?;
    node.gone().await?;
    recent.check_undisturbed("within two minutes of its failure");
    app.ready().await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}

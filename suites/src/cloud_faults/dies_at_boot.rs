use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "An instance that dies as it boots loses its claim, and the pod gets another node."
)
.needs(&[Aws, FakeCloud, InterruptionQueue]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    world.faults().next_boot(Boot::Dies).await?;
    let app = world.deploy(fixtures::web()).await?;
    let dead = world.first_claim().await?;
    world.expect_failure(INSTANCE_JOINS, &dead);

    dead.reaches(Milestone::InstanceTerminated).await?;
    world.queue_drained().await?;
    world.pause(secs(2), "for the notices to be acted on").await;
    // A notice that beats the provider id to the claim is lost, which leaves only the timeout.
    if dead.reached(Milestone::Deleting).is_none() {
        dead.run_out_registration().await?;
    }

    dead.gone().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

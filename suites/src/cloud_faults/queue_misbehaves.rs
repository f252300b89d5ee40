use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "Notices that come twice, or out of order, remove their nodes and no other.")
        .needs(&[Aws, FakeCloud, InterruptionQueue]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::spot()).await?;
    let app = world.deploy(fixtures::web().replicas(3).one_per_node()).await?;
    let [first, second, bystander] = app.ready().await?.exactly()?;
    world.queue_drained().await?;
    let reordering = world.faults().once(Fault::Reordering).await?;
    let redelivery = world.faults().once(Fault::Redelivery).await?;

    world.notify(Notice::SpotWarning(first.instance_id().await?)).await?;
    world.notify(Notice::SpotWarning(second.instance_id().await?)).await?;

    reordering.struck().await?;
    redelivery.struck().await?;
    first.gone().await?;
    second.gone().await?;
    app.ready().await?;
    bystander.check_undisturbed("by notices for other instances");
    world.expect_exercised(INTERRUPTION_HANDLED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A maintenance notice drains the nodes that it names, and no other.")
        .needs(&[InterruptionQueue])
        .also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web().replicas(3).one_per_node()).await?;
    let [first, second, bystander] = app.ready().await?.exactly()?;

    let named = vec![first.instance_id().await?, second.instance_id().await?];
    world.notify(Notice::ScheduledChange(named)).await?;

    first.gone().await?;
    second.gone().await?;
    app.ready().await?;
    bystander.check_undisturbed("by a notice for other instances");
    world.expect_exercised(INTERRUPTION_HANDLED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Repair holds off while more than a fifth of a pool is unhealthy.")
        .needs(&[FakeKubelets])
        .feature_gates(&["NodeRepair"])
        .since(1, 1);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web().replicas(3).one_per_node()).await?;
    let [recovering, sick, _] = app.ready().await?.exactly()?;
    let (broken, healthy) = (("KernelReady", Status::False), ("KernelReady", Status::True));

    world.faults().report(&recovering, broken, secs(0)).await?;
    world.faults().report(&sick, broken, mins(31)).await?;
    world.pause(secs(5), "with two of three nodes unhealthy").await;
    sick.check_undisturbed("while too much of its pool is unhealthy");

    world.faults().report(&recovering, healthy, secs(0)).await?;
    // Left to itself, the controller would look again only after five minutes.
    world.faults().report(&sick, ("StorageReady", Status::False), mins(31)).await?;
    sick.gone().await?;
    recovering.check_undisturbed("after it has recovered");
    app.ready().await.map(drop)
}

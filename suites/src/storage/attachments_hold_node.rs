use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Core, "A node waits for the volumes of its evicted pods to detach, and not for those of pods that stay.").needs(&[FakeKubelets]);

async fn run(world: &World) -> Result {
    let moving = arrange::bound_volume(world, "moving", None).await?;
    let staying = arrange::bound_volume(world, "staying", None).await?;
    let pod = |name, volume| fixtures::workload(name).kind(WorkloadKind::Pod).mount(volume);
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), pod("moving", &moving)).await?;
    world.deploy(pod("staying", &staying).tolerate(keys::DISRUPTED_TAINT)).await?.ready().await?;
    let attachment =
        world.create(fixtures::volume_attachment(&moving, &node.name().await?)).await?;
    world.create(fixtures::volume_attachment(&staying, &node.name().await?)).await?;

    node.delete_claim().await?;
    app.stopping().await?;
    world.pause(secs(9), "with the volume attached").await;
    node.check_not_yet(Milestone::InstanceTerminating, "with a volume attached");
    attachment.delete().await?;

    node.gone().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)
}

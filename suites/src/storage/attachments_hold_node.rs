use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Core, "A node waits for the volumes of its evicted pods to detach, and not for those of pods that stay.").needs(&[NoVolumeDriver]);

async fn run(world: &World) -> Result {
    let moving = arrange::bound_volume(world, "moving", None).await?;
    let staying = arrange::bound_volume(world, "staying", None).await?;
    let pod = |name, volume| fixtures::workload(name).kind(WorkloadKind::Pod).mount(volume);
    let (pool, app, node) =
        world.occupied_pool(fixtures::on_demand(), pod("moving", &moving)).await?;
    world.deploy(pod("staying", &staying).tolerate(keys::DISRUPTED_TAINT)).await?.ready().await?;
    let attachment = attach(world, &moving).await?;
    attachment.patch(json!({"metadata": {"finalizers": ["plumbline.test/attacher"]}})).await?;
    attach(world, &staying).await?;

    pool.delete().await?;
    app.stopping().await?;
    world.pause(secs(9), "with the volume attached").await;
    node.check_not_yet(Milestone::InstanceTerminating, "with a volume attached");
    world.step("let the volume detach");
    attachment.patch(json!({"metadata": {"finalizers": null}})).await?;

    node.gone().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)
}

/// Answers Kubernetes' request to attach a volume, as a CSI driver would.
pub(super) async fn attach<'w>(world: &'w World, volume: &str) -> Result<Object<'w>> {
    let requested = |view: &View| {
        let mut attachments = view.cluster.volume_attachments.values();
        attachments.find(|it| it.volume.as_deref() == Some(volume)).map(|it| it.meta.name.clone())
    };
    let name = world.until("a request to attach the volume", requested).await?;
    let attachment =
        world.object(Resource::new("storage.k8s.io/v1", "VolumeAttachment", world.scope()), &name);
    attachment.edit_status(|status| status["attached"] = true.into()).await?;
    Ok(attachment)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A pod gets a second node when the first can attach no more volumes.")
        .needs(&[NoVolumeDriver]);

async fn run(world: &World) -> Result {
    let one = arrange::bound_volume(world, "one", None).await?;
    let two = arrange::bound_volume(world, "two", None).await?;
    let (_, _, full) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("one").mount(&one)).await?;
    register_driver(world, &full).await?;

    let app = world.deploy(fixtures::workload("two").mount(&two)).await?;

    let second = world.must("a second claim is made", world.claim_besides(&[&full])).await?;
    register_driver(world, &second).await?;
    app.ready_besides(&full).await.map(drop)
}

/// Does what a CSI driver does as it starts on a node, with a limit of one volume.
async fn register_driver(world: &World, node: &Node<'_>) -> Result {
    node.reaches(Milestone::Initialized).await?;
    world.create(fixtures::csi_node(&node.name().await?, 1)).await?;
    world.pause(secs(1), "for the limit to be seen").await;
    // Karpenter reads the limit only when the Node changes.
    let annotations = json!({"csi.volume.kubernetes.io/nodeid": "{}"});
    node.node_object().await?.patch(json!({"metadata": {"annotations": annotations}})).await
}

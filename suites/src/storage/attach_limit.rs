use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A pod gets a second node when the first can attach no more volumes.")
        .needs(&[FakeKubelets]);

async fn run(world: &World) -> Result {
    let [one, two] = [
        arrange::bound_volume(world, "one", None).await?,
        arrange::bound_volume(world, "two", None).await?,
    ];
    let (_, _, full) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("one").mount(&one)).await?;
    let name = full.name().await?;
    let driver = json!({"name": fixtures::EBS_DRIVER, "nodeID": name, "allocatable": {"count": 1}});
    let metadata = json!({"name": name});
    world.create(json!({"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": metadata, "spec": {"drivers": [driver]}})).await?;
    world.pause(secs(1), "for the limit to be seen").await;
    // A CSI driver annotates the Node as it registers, which is when Karpenter reads the limit.
    let annotations = json!({"csi.volume.kubernetes.io/nodeid": "{}"});
    full.node_object().await?.patch(json!({"metadata": {"annotations": annotations}})).await?;

    let node =
        world.deploy(fixtures::workload("two").mount(&two)).await?.ready().await?.only_node()?;

    node.check("is another node", node.claim_name() != full.claim_name(), node.claim_name());
    Ok(())
}

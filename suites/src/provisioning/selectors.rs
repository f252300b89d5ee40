use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A pod that selects a type, a zone, a size or a GPU maker gets a node with that label."
)
.needs(&[FakeCloud]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let selections = [
        ("type", keys::INSTANCE_TYPE, "r5.xlarge"),
        ("zone", keys::ZONE, "us-east-1b"),
        ("zone-id", "topology.k8s.aws/zone-id", "use1-az4"),
        ("legacy", "beta.kubernetes.io/arch", "arm64"),
        ("cpus", "karpenter.k8s.aws/instance-cpu", "8"),
        ("gpu", "karpenter.k8s.aws/instance-gpu-manufacturer", "nvidia"),
    ];
    try_join_all(selections.map(|(name, key, value)| async move {
        let app = fixtures::workload(name).kind(WorkloadKind::Pod).select(key, value);
        world.deploy(app).await?.ready().await?.only_node()?.check_label(key, value).await
    }))
    .await?;
    world.expect_exercised(INSTANCE_JOINS)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A pod that selects a type, a zone, a size or a GPU maker gets a node with that label."
)
.uses_three_zones();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let ([_, zone, _], [.., zone_id]) =
        (arrange::zones(world).await?, arrange::zone_ids(world).await?);
    let mut selections = vec![
        ("type", keys::INSTANCE_TYPE, "r5.xlarge"),
        ("zone", keys::ZONE, &zone),
        ("zone-id", "topology.k8s.aws/zone-id", &zone_id),
        ("legacy", "beta.kubernetes.io/arch", "arm64"),
        ("cpus", "karpenter.k8s.aws/instance-cpu", "8"),
    ];
    // A real cloud's pools allow no GPUs, for which a new account has no quota.
    if world.scope().node_pool.is_none() {
        selections.push(("gpu", "karpenter.k8s.aws/instance-gpu-manufacturer", "nvidia"));
    }
    try_join_all(selections.into_iter().map(|(name, key, value)| async move {
        let app = fixtures::workload(name).kind(WorkloadKind::Pod).select(key, value);
        world.deploy(app).await?.ready().await?.only_node()?.check_label(key, value).await
    }))
    .await?;
    world.expect_exercised(INSTANCE_JOINS)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node of each image family that EKS still publishes boots, joins and runs a pod."
)
.needs(&[RealNodes]);

async fn run(world: &World) -> Result {
    try_join_all(["al2023", "bottlerocket"].map(|family| async move {
        let terms = json!([{"alias": format!("{family}@latest")}]);
        let changes = json!({"amiFamily": null, "userData": null, "amiSelectorTerms": terms});
        world.node_class(family, changes).await?.ready().await?;
        world.occupied_pool(fixtures::on_demand().class(family), fixtures::workload(family)).await
    }))
    .await?;
    world.expect_exercised(INSTANCE_JOINS)
}

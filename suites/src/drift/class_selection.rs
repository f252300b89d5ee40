use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Selecting another image, other subnets, or other or more security groups replaces the node, and selecting more subnets does not."
)
.needs(&[FakeCloud])
.because("it needs spare subnets and groups and a pinned image, which only the fake account has");

async fn run(world: &World) -> Result {
    let older = json!([{"alias": "al2023@v20250601"}]);
    let spare = fixtures::variant("spare");
    let both = json!([fixtures::variant("standard")[0], spare[0]]);
    let edits = [
        ("image", json!({"amiSelectorTerms": older}), "AMIDrift"),
        ("subnets", json!({"subnetSelectorTerms": spare}), "SubnetDrift"),
        ("groups", json!({"securityGroupSelectorTerms": spare}), "SecurityGroupDrift"),
        ("more-groups", json!({"securityGroupSelectorTerms": both}), "SecurityGroupDrift"),
    ];
    let class = world.node_class("more-subnets", json!({})).await?;
    class.ready().await?;
    let pool = fixtures::on_demand().class("more-subnets").require(keys::ZONE, &["us-east-1c"]);
    let (_, _, kept) = world.occupied_pool(pool, fixtures::web()).await?;

    class.change(json!({"subnetSelectorTerms": both})).await?;
    super::class_edits::each_replaces_its_node(world, edits).await?;

    kept.check_not_yet(Milestone::Drifted, "while its subnet is still selected");
    Ok(())
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Selecting another image, other subnets or other security groups replaces the node."
)
.needs(&[FakeCloud]);

async fn run(world: &World) -> Result {
    let older = json!([{"alias": "al2023@v20250601"}]);
    let spare = fixtures::variant("spare");
    let edits = [
        ("image", json!({"amiSelectorTerms": older}), "AMIDrift"),
        ("subnets", json!({"subnetSelectorTerms": spare}), "SubnetDrift"),
        ("groups", json!({"securityGroupSelectorTerms": spare}), "SecurityGroupDrift"),
    ];
    super::class_edits::each_replaces_its_node(world, edits).await.map(drop)
}

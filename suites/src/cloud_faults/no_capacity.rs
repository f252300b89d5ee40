use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "When a type has no capacity, or none as spot, its claim is dropped, and the pod gets another type or on-demand."
)
.needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    let pool =
        |name, instance_type| fixtures::on_demand().named(name).instance_types(&[instance_type]);
    let preferred = world.node_pool(pool("preferred", "c5.large").weight(100)).await?;
    let fallback = world.node_pool(pool("fallback", "m5.large").weight(50)).await?;
    let either = [CapacityType::OnDemand, CapacityType::Spot];
    let mixed = world.node_pool(pool("mixed", "r5.large").capacity(&either).taint("mixed")).await?;
    for (instance_type, capacity_type) in
        [("c5.large", None), ("r5.large", Some(CapacityType::Spot))]
    {
        let instance_type = Some(instance_type.to_owned());
        let shortage = Fault::NoCapacity { instance_type, zone: None, capacity_type };
        world.faults().until_healed(shortage).await?;
    }

    let app = world.deploy(fixtures::web()).await?;
    let flexible = fixtures::workload("flexible").select(keys::NODE_POOL, mixed.name());
    let flexible = world.deploy(flexible.tolerate("mixed")).await?;

    preferred.must_make_claims(1).await?.gone().await?;
    fallback.must_make_claims(1).await?;
    app.ready().await?.only_node()?.check_label(keys::INSTANCE_TYPE, "m5.large").await?;
    mixed.must_make_claims(2).await?;
    flexible.ready().await?.only_node()?.check_label(keys::CAPACITY_TYPE, "on-demand").await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}

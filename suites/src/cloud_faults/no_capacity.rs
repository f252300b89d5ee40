use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "When a type has no capacity its claim is dropped, and the pod gets another type."
)
.needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    let pool = |name, instance_type| {
        fixtures::on_demand().named(name).require(keys::INSTANCE_TYPE, &[instance_type])
    };
    world.node_pool(pool("preferred", "c5.large").weight(100)).await?;
    world.node_pool(pool("fallback", "m5.large")).await?;
    let instance_type = Some("c5.large".to_owned());
    world
        .faults()
        .until_healed(Fault::NoCapacity { instance_type, zone: None, capacity_type: None })
        .await?;

    let app = world.deploy(fixtures::web()).await?;

    world.first_claim().await?.gone().await?;
    app.ready().await?.only_node()?.check_label(keys::INSTANCE_TYPE, "m5.large").await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}

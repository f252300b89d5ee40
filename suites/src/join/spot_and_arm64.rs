use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Pods that ask for spot capacity or for arm64 get it.")
        .uses_instances()
        .also_on_reference();

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().capacity(&[CapacityType::OnDemand, CapacityType::Spot]);
    world.node_pool(pool.require(keys::ARCHITECTURE, &["amd64", "arm64"])).await?;
    let app = |name, capacity, architecture| {
        let app = fixtures::workload(name).select(keys::CAPACITY_TYPE, capacity);
        world.deploy(app.select(keys::ARCHITECTURE, architecture))
    };
    let spot = app("spot", "spot", "amd64").await?;
    let arm = app("arm", "on-demand", "arm64").await?;

    let node = spot.ready().await?.only_node()?;
    let bought = node.instance().await?.offering.capacity_type;
    node.check("is a spot instance", bought == CapacityType::Spot, bought);
    arm.ready().await?.only_node()?.check_label(keys::ARCHITECTURE, "arm64").await?;
    world.expect_exercised(INSTANCE_JOINS)
}

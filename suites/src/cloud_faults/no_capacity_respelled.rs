use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Faults, "A claim that found no capacity goes although its memory request is respelled, so scaling does not halt (core#1578).").needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let instance_type = Some("c5.large".to_owned());
    world
        .faults()
        .until_healed(Fault::NoCapacity { instance_type, zone: None, capacity_type: None })
        .await?;
    let unavailable = fixtures::workload("unavailable")
        .containers(json!({"memory": "125Mi"}), [json!({"memory": "1M"})]);
    world.deploy(unavailable.select(keys::INSTANCE_TYPE, "c5.large")).await?;
    let dropped = world.first_claim().await?;
    dropped.reaches(Milestone::Deleting).await?;

    let app = world.deploy(fixtures::web().select(keys::INSTANCE_TYPE, "m5.large")).await?;

    app.ready().await?;
    dropped.gone().await?;
    world.expect_exercised(DELETION_FINISHES)
}

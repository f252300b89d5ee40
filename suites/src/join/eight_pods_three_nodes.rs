use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Eight pods, of which a node holds three, get three nodes.").also_on_reference();

async fn run(world: &World) -> Result {
    // With the pool last, all the pods are in the controller's first batch.
    world.default_class().await?;
    let app = world.deploy(fixtures::web().replicas(8).cpu("1")).await?;
    app.unschedulable().await?;
    world.node_pool(fixtures::on_demand().require(keys::INSTANCE_TYPE, &["m5.xlarge"])).await?;

    world.check_eq("the pods run on three nodes", app.ready().await?.len(), 3);
    world.expect_exercised(ONE_INSTANCE_PER_CLAIM)
}

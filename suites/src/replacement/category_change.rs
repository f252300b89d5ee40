use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Aws, "A change of instance category drifts a node, which goes only once its replacement is initialized.").smoke().also_on_reference();

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().category("c")).await?;
    let app = world.deploy(fixtures::web().replicas(2)).await?;
    let old = app.ready().await?.only_node()?;

    pool.require_category("r").await?;

    old.gone().await?;
    app.ready().await?.only_node()?.check_label(keys::INSTANCE_CATEGORY, "r").await?;
    world.expect_exercised(REPLACEMENT_READY_AT_EVICTION)?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A node is exchanged for the type that an overlay has made cheaper.")
        .feature_gates(&["NodeOverlay"])
        .since(1, 7);

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    world.create(fixtures::cheap_overlay(&world.scoped("cheap"), "r5.2xlarge")).await?;
    pool.consolidate().await?;

    old.check_disrupted_as("Underutilized").await?;
    app.ready().await?.only_node()?.check_label(keys::INSTANCE_TYPE, "r5.2xlarge").await
}

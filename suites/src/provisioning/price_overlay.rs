use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "An overlay that makes a large type the cheapest has that type launched.")
        .feature_gates(&["NodeOverlay"])
        .since(1, 7);

async fn run(world: &World) -> Result {
    world.default_class().await?;
    world.create(fixtures::cheap_overlay(&world.scoped("cheap"), "r5.2xlarge")).await?;

    let (_, _, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    node.check_label(keys::INSTANCE_TYPE, "r5.2xlarge").await
}

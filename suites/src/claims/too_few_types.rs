use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A claim that is left with fewer instance types than its minValues is removed, and holds up no other launch."
);

async fn run(world: &World) -> Result {
    world.default_class().await?;
    let choice = ["m5.large", "m5.xlarge"];
    let like =
        fixtures::on_demand().named("narrow").require_choice(keys::INSTANCE_TYPE, &choice, 2);
    // Only the larger type has three CPUs.
    let narrow = world.claim(like, json!({"cpu": "3"})).await?;
    narrow.claim().await?;

    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web()).await?;

    app.must_be_scheduled().await?;
    narrow.must("is removed", narrow.gone()).await
}

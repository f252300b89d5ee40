use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "With overlays on, a pool whose node class is missing keeps no other pool from launching."
)
.feature_gates(&["NodeOverlay"])
.since(1, 7);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand().named("broken").class("absent")).await?;
    placement::check(world, [case("web")]).await
}

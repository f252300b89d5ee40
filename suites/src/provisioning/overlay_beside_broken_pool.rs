use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "With overlays on, a pool whose node class finds no subnet keeps no other pool from launching."
)
.feature_gates(&["NodeOverlay"])
.since(1, 7);

async fn run(world: &World) -> Result {
    let nowhere = json!({"subnetSelectorTerms": fixtures::variant("absent")});
    let class = world.node_class("broken", nowhere).await?;
    class.reports(Conditions::READY, Status::False).await?;
    world.node_pool(fixtures::on_demand().named("broken").class("broken")).await?;

    placement::check(world, [case("web")]).await
}

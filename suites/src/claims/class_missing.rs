use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A claim whose node class does not exist is removed without a launch.");

async fn run(world: &World) -> Result {
    let node = world.claim(fixtures::on_demand().class("absent"), json!({"cpu": "1"})).await?;

    node.gone().await?;
    node.check_not_yet(Milestone::Launched, "without a node class");
    world.expect_exercised(DELETION_HAS_CAUSE)
}

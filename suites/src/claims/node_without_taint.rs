use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A Node that joins without the unregistered taint is registered before it is initialized."
)
.needs(&[FakeKubelets]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    world.faults().next_boot(Boot::WithoutUnregisteredTaint).await?;

    world.deploy(fixtures::web()).await?.ready().await?;

    world.first_claim().await?.reaches(Milestone::Registered).await?;
    world.expect_exercised(CONDITIONS_IN_ORDER)
}

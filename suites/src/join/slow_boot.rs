use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A node that joins late, and turns Ready later still, is waited for and not doubled."
)
.needs(&[FakeKubelets])
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand().named("late")).await?;
    world.node_pool(fixtures::on_demand().named("unready")).await?;
    let on = |pool| fixtures::workload(pool).select(keys::NODE_POOL, &world.scoped(pool));

    let delay = world.faults().next_boot(Boot::Delayed(secs(8))).await?;
    let late = world.deploy(on("late")).await?;
    delay.struck().await?;
    let first = world.first_claim().await?;
    let stall = world.faults().next_boot(Boot::NotReady).await?;
    let unready = world.deploy(on("unready")).await?;
    let second = world.claim_besides(&[&first]).await?;
    second.reaches(Milestone::Registered).await?;

    late.ready().await?;
    second.check_not_yet(Milestone::Initialized, "while its Node is not Ready");
    stall.heal().await?;
    unready.ready().await?;
    world.check_eq("each pod caused one claim", world.look(|view| view.claims_ever().count()), 2);
    world.expect_exercised(INITIALIZED_ONLY_WHEN_READY)
}

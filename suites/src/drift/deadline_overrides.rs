use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "With a terminationGracePeriod, drift goes ahead despite a protected pod or a strict budget, but not despite do-not-disrupt on the Node."
);

async fn run(world: &World) -> Result {
    let pool = || fixtures::on_demand().termination_grace(secs(10));
    let (protected, budgeted, annotated) = futures::try_join!(
        world.occupied_pool(pool(), fixtures::workload("protected").protected()),
        world.occupied_pool(pool(), fixtures::workload("budgeted")),
        world.occupied_pool(pool(), fixtures::workload("annotated")),
    )?;
    budgeted.1.allow_unavailable(0).await?;
    annotated.2.set_protected(true).await?;
    world.pause(SKEW, "for the controller to see the protections").await;

    // A blocked pod gets no node ahead of its deletion, so its workload is down for a while.
    world.expect_failure(WORKLOADS_STAY_UP, &protected.2);
    world.expect_failure(WORKLOADS_STAY_UP, &budgeted.2);
    try_join_all([&protected.0, &budgeted.0, &annotated.0].map(Pool::drift)).await?;

    protected.2.check_disrupted_as("Drifted").await?;
    budgeted.2.check_disrupted_as("Drifted").await?;
    annotated.2.check_undisturbed("while it is annotated, deadline or not");
    world.expect_exercised(PROTECTED_NODE_SPARED)
}

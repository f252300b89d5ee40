use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Pools whose budget is zero do not delay the consolidation of another pool's node."
)
.needs(&[FakeCloud])
.because(
    "it times one decision of the controller, which takes longer among the types of a real one",
);

async fn run(world: &World) -> Result {
    let pool =
        || fixtures::on_demand().consolidate(Consolidate::WhenEmptyOrUnderutilized).budget("0");
    // The controller takes pools in a random order, so several make it likely to meet one first.
    let names = ["open", "first", "second", "third", "fourth"];
    let pools = names.map(|name| arrange::oversized(world, pool(), fixtures::workload(name), 2));
    let pools = try_join_all(pools).await?;
    let (open, app, node) = &pools[0];
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    open.set_budget("100%").await?;

    let opened = world.now();
    node.must_be_picked("once its budget allows").await?;
    // A decision that is taken back costs a round, and the next ends 40 s after the first began.
    let waited = world.now().duration_since(opened);
    node.check("is picked by the first decision", waited < secs(40), waited);
    node.check_disrupted_as("Underutilized").await?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

use crate::prelude::*;

/// Long, so that a delete at the deadline is far from one that is a pod's grace before it.
const DEADLINE: i64 = 60;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A protected pod, and one under a strict budget, are each deleted its own grace before the node's deadline, and one with more grace than that at once."
);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().termination_grace(secs(DEADLINE));
    let (_, protected, node) =
        world.occupied_pool(pool, fixtures::web().protected().grace(secs(50))).await?;
    let budgeted = world.deploy(fixtures::workload("budgeted").grace(secs(42))).await?;
    let greedy = world.deploy(fixtures::workload("greedy").protected().grace(mins(10))).await?;
    try_join_all([&budgeted, &greedy].map(App::ready)).await?;
    budgeted.allow_unavailable(0).await?;

    node.delete_claim().await?;

    let deleted = node.deletion_stamp().await?;
    for (app, grace) in [(&greedy, DEADLINE), (&protected, 50), (&budgeted, 42)] {
        let (name, due) = (app.name(), secs(DEADLINE - grace));
        let spared_for = app.stopping().await?.duration_since(deleted);
        world.check(
            &format!("{name} runs until its grace is due"),
            spared_for > due - secs(2),
            spared_for,
        );
        world.check(
            &format!("{name} has time to stop by the deadline"),
            spared_for < due + secs(15),
            spared_for,
        );
    }
    node.gone().await?;
    protected.ready().await?;
    world.expect_exercised(FORCED_DELETE_KEEPS_GRACE)?;
    world.expect_exercised(DELETION_FINISHES)
}

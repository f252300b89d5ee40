use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A drain takes ordinary pods, then daemons, then critical pods, then critical daemons."
)
.smoke();

async fn run(world: &World) -> Result {
    let slow = |app: fixtures::WorkloadSpec| app.exits_after(secs(4));
    let (pool, _, node) = world.occupied_pool(fixtures::on_demand(), slow(fixtures::web())).await?;
    let others = [
        fixtures::daemon("daemon"),
        fixtures::workload("critical").critical(),
        fixtures::daemon("critical-daemon").critical(),
    ];
    let others = try_join_all(others.map(|app| world.deploy(slow(app)))).await?;
    try_join_all(others.iter().map(App::ready)).await?;

    pool.delete().await?;

    node.gone().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)?;
    world.expect_exercised(DRAIN_TIERS_IN_ORDER)
}

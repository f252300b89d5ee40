use crate::prelude::*;

const TAINT: &str = "plumbline.test/starting";

pub const SCENARIO: Scenario = scenario!(
    Slow,
    "A replacement that never initializes is given up after ten minutes, and the old node is released."
);

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    pool.change("a startup taint that nothing lifts", |pool| pool.startup_taint(TAINT)).await?;
    let stuck = world.claim_besides(&[&old]).await?;
    world.expect_failure(NODE_INITIALIZES, &stuck);
    old.tainted().await?;
    pool.set_budget("0").await?;

    world.pause(mins(10), "for the command to time out").await;
    old.released().await?;
    app.check_undisturbed("while the replacement is not initialized");
    stuck.check_not_yet(Milestone::Deleting, "for failing to initialize");
    world.expect_exercised(FAILED_COMMAND_SPARES_NODE)
}

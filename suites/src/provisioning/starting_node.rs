use crate::prelude::*;

const TAINT: &str = "plumbline.test/starting";

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node that is still starting is counted on for later pods, as far as the daemons that it has yet to get leave room."
)
.needs(&[FakeCloud])
.because(EXACT_FIT);

async fn run(world: &World) -> Result {
    // An m5.large offers 1930m.
    let pool = fixtures::on_demand().instance_types(&["m5.large"]).startup_taint(TAINT);
    let pool = world.node_pool(pool).await?;
    world.deploy(fixtures::daemon("daemon").cpu("800m")).await?;
    let first = world.deploy(fixtures::workload("first").cpu("600m")).await?;
    world.first_claim().await?.reaches(Milestone::Registered).await?;

    let fitting = world.deploy(fixtures::workload("fitting").cpu("500m")).await?;
    fitting.unschedulable().await?;
    world.pause(secs(4), "for a claim that should not come").await;
    pool.check_claims_made(1, "while the starting node has room");
    let excess = world.deploy(fixtures::workload("excess").cpu("800m")).await?;

    // The newer node opens first, or else the older might take all three pods before its daemon.
    for node in pool.must_make_claims(2).await?.iter().rev() {
        node.reaches(Milestone::Registered).await?;
        node.remove_taint(TAINT).await?;
        node.reaches(Milestone::Initialized).await?;
        world.pause(secs(2), "for the scheduler to fill it").await;
    }
    try_join_all([&first, &fitting, &excess].map(App::ready)).await.map(drop)
}

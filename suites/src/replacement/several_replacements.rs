use crate::prelude::*;

const TAINT: &str = "plumbline.test/starting";

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node whose pods need three replacements goes only once the last of them is initialized."
)
.needs(&[FakeCloud]);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().instance_types(&["m5.xlarge"]);
    let (pool, _, old) =
        world.occupied_pool(pool, fixtures::workload("large").cpu("1300m")).await?;
    for (name, cpu) in [("middle", "1200m"), ("small", "1100m")] {
        world.deploy(fixtures::workload(name).cpu(cpu)).await?.ready().await?;
    }

    pool.change("a smaller type", |it| it.instance_types(&["m5.large"]).startup_taint(TAINT))
        .await?;

    // A command lists its replacements by size, so the middle one is neither first nor last.
    let mut held = Vec::new();
    for new in pool.must_make_claims(4).await?.iter().skip(1) {
        new.reaches(Milestone::Registered).await?;
        if new.claim().await?.requests.get("cpu").is_some_and(|cpu| cpu == "1200m") {
            held.push(new.clone());
        } else {
            new.remove_taint(TAINT).await?;
            new.reaches(Milestone::Initialized).await?;
        }
    }
    world.check_eq("one replacement is for the middle pod", held.len(), 1);
    world.pause(secs(6), "with one replacement still starting").await;
    old.check_not_yet(Milestone::Deleting, "before its last replacement is initialized");
    try_join_all(held.iter().map(|new| new.remove_taint(TAINT))).await?;
    old.gone().await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

use crate::prelude::*;

const TAINT: &str = "plumbline.test/starting";

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node whose pods need three replacements goes only once the last of them is initialized."
);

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
    let mut replacements = Vec::new();
    for new in pool.must_make_claims(4).await?.iter().skip(1) {
        new.reaches(Milestone::Registered).await?;
        let claim = new.claim().await?;
        let cpu = claim.requests.get("cpu").and_then(|it| plumbline_quantity::thousandths(it));
        replacements.push((cpu, new.clone()));
    }
    world.check_eq("each pod has one replacement", replacements.len(), 3);
    replacements.sort_by_key(|(cpu, _)| *cpu);
    let (_, held) = replacements.remove(1);
    for (_, new) in replacements {
        new.remove_taint(TAINT).await?;
        new.reaches(Milestone::Initialized).await?;
    }
    world.pause(secs(6), "with one replacement still starting").await;
    old.check_not_yet(Milestone::Deleting, "before its last replacement is initialized");
    held.remove_taint(TAINT).await?;
    old.gone().await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

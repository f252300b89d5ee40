use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Slow,
    "With no back-dating, a claim that never joins lives for its 15 minutes and no longer."
)
.needs(&[FailedBoots]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let broken_boot = world.faults().next_boot(Boot::NeverJoins).await?;
    let app = world.deploy(fixtures::web()).await?;
    let lost = world.first_claim().await?;
    world.expect_failure(INSTANCE_JOINS, &lost);
    broken_boot.struck().await?;
    broken_boot.heal().await?;

    let created = lost.claim().await?.meta.created;
    let deleted = lost.reaches_within(mins(15), Milestone::Deleting).await?;
    let age = created.map(|created| deleted.duration_since(created));
    lost.check("is given its 15 minutes", age > Some(mins(15) - secs(2)), age);
    app.ready().await?;
    world.expect_exercised(UNJOINED_CLAIM_REMOVED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Faults, "A replacement that initialized counts as ready for good, so pods are evicted although it no longer is.").needs(&[FakeKubelets, ApiProxy]).also_on_reference();

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web()).await?;
    let old = app.ready().await?.only_node()?;

    // Holding the delete widens a window that is otherwise open for about a second.
    let delete = Fault::api_request(Verb::Delete, "nodeclaims", FaultEffect::HoldRequest);
    let held_delete = world.faults().once(delete).await?;
    pool.drift().await?;
    let new = world.claim_besides(&[&old]).await?;
    new.reaches(Milestone::Initialized).await?;
    held_delete.struck().await?;
    world.expect_failure(REPLACEMENT_READY_AT_EVICTION, &new);
    world.faults().report(&new, (Conditions::READY, Status::False), secs(0)).await?;
    world.pause(secs(3), "with the replacement not Ready").await;
    held_delete.heal().await?;

    app.stopping().await?;
    world.pause(secs(3), "with the pod evicted").await;
    world.faults().report(&new, (Conditions::READY, Status::True), secs(0)).await?;
    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

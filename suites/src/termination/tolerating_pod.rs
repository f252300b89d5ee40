use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A pod that tolerates the disruption taint is neither evicted nor waited for.");

async fn run(world: &World) -> Result {
    let app = fixtures::web().kind(WorkloadKind::Pod).tolerate(keys::DISRUPTED_TAINT);
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), app).await?;

    node.delete_claim().await?;

    let stop = world.until("the claim to go", |view| {
        let gone = view.lives.of_claim(node.claim_name())?.reached(Milestone::NodeGone)?;
        Some(view.first_stop_of(app.name()).filter(|stop| *stop < gone.at))
    });
    let stop = stop.await?;
    world.check("the pod runs for as long as its Node", stop.is_none(), stop);
    node.gone().await?;
    world.expect_exercised(DELETION_FINISHES)
}

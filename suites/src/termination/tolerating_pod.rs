use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "A pod that tolerates the disruption taint is neither evicted nor waited for.");

async fn run(world: &World) -> Result {
    let app = fixtures::web().kind(WorkloadKind::Pod).tolerate(keys::DISRUPTED_TAINT);
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), app).await?;

    node.delete_claim().await?;

    node.gone().await?;
    let (gone, stop) = world.look(|view| {
        let gone =
            view.lives.of_claim(node.claim_name()).and_then(|it| it.reached(Milestone::NodeGone));
        (gone, view.first_stop_record(app.name()))
    });
    if let Some(stop) = stop {
        world.check_order("the pod runs for as long as its Node", gone, stop)?;
    }
    world.expect_exercised(DELETION_FINISHES)
}

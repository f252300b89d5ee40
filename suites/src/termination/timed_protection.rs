use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A pod that is protected for a while is evicted once that time is up, and not before."
)
.since(1, 12);

async fn run(world: &World) -> Result {
    let app = fixtures::web().annotation(keys::DO_NOT_DISRUPT, "20s");
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), app).await?;
    let started = app.pods().first().and_then(|pod| pod.started);

    node.delete_claim().await?;

    let stopped = app.stopping().await?;
    let lived = started.map(|started| stopped.duration_since(started));
    world.check("the pod has its 20 s", lived >= Some(secs(20)), lived);
    node.gone().await?;
    world.expect_exercised(PROTECTED_POD_NOT_EVICTED)
}

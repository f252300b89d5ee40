use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A pod that was already stopping, with an hour of grace, does not keep a node past its deadline."
);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().termination_grace(secs(10));
    let app = fixtures::web().kind(WorkloadKind::Pod).exits_after(mins(60));
    let (_, app, node) = world.occupied_pool(pool, app).await?;
    app.delete_pods().await?;
    app.stopping().await?;

    node.delete_claim().await?;

    node.gone().await?;
    world.expect_exercised(DELETION_FINISHES)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node that has not been Ready for 30 minutes is replaced, whatever protects it."
)
.needs(&[FakeKubelets])
.feature_gates(&["NodeRepair"])
.since(1, 1);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().budget("0").termination_grace(mins(60));
    let (_, app, node) = world.occupied_pool(pool, fixtures::web().protected()).await?;
    node.set_protected(true).await?;

    world.faults().report(&node, (Conditions::READY, Status::False), mins(31)).await?;

    node.must("is repaired", node.reaches(Milestone::Deleting)).await?;
    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(FORCED_DELETE_KEEPS_GRACE)
}

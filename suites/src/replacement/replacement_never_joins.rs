use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "When its replacement never joins, the old node keeps its pods and loses its taint."
)
.needs(&[FailedBoots])
.also_on_reference();

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web()).await?;
    let old = app.ready().await?.only_node()?;

    world.faults().next_boot(Boot::NeverJoins).await?;
    pool.drift().await?;
    let lost = world.claim_besides(&[&old]).await?;
    world.expect_failure(INSTANCE_JOINS, &lost);
    pool.set_budget("0").await?;
    lost.run_out_registration().await?;

    lost.gone().await?;
    old.released().await?;
    old.check_not_yet(Milestone::Deleting, "when its replacement failed");
    app.check_undisturbed("when the replacement failed");
    world.expect_exercised(FAILED_COMMAND_SPARES_NODE)
}

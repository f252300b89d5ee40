use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "When EC2 has no capacity for a replacement, the old node keeps its pods and loses its taint."
)
.needs(&[Aws, FakeCloud])
.also_on_reference();

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().category("c")).await?;
    let app = world.deploy(fixtures::web()).await?;
    let old = app.ready().await?.only_node()?;

    let shortage = world.faults().until_healed(Fault::no_capacity_anywhere()).await?;
    pool.require_category("r").await?;
    shortage.struck().await?;
    pool.set_budget("0").await?;

    old.released().await?;
    old.check_not_yet(Milestone::Deleting, "when its replacement failed");
    app.check_undisturbed("when the replacement failed");
    world.expect_exercised(FAILED_COMMAND_SPARES_NODE)
}

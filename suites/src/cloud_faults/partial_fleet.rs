use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "When a fleet launches fewer instances than asked, every pod still gets its node."
)
.needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    world.default_class().await?;
    let app = world.deploy(fixtures::web().replicas(4).one_per_node()).await?;
    app.unschedulable().await?;
    let shortfall = world.faults().once(Fault::PartialFleet { launched: 1 }).await?;

    world.node_pool(fixtures::on_demand()).await?;

    shortfall.struck().await?;
    app.ready().await?;
    world.expect_exercised(ONE_INSTANCE_PER_CLAIM)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "Nothing is evicted or deleted while the replacement takes its time to turn Ready."
)
.needs(&[Aws, FakeKubelets])
.also_on_reference();

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().category("c")).await?;
    let app = world.deploy(fixtures::web().replicas(2)).await?;
    let old = app.ready().await?.only_node()?;

    world.faults().next_boot(Boot::ReadyAfter(secs(15))).await?;
    pool.require_category("r").await?;

    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

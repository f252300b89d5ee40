use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A deleted node class stays while a claim uses it, and goes after the last one."
)
.also_on_reference();

async fn run(world: &World) -> Result {
    let class = world.default_class().await?;
    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web()).await?;
    let node = app.ready().await?.only_node()?;
    world.node_class("heir", json!({})).await?.ready().await?;
    world.node_pool(fixtures::on_demand().named("heir").class("heir")).await?;

    class.delete().await?;
    world.pause(secs(3), "with the class in use").await;
    world.check_eq("the class outlives its deletion while in use", class.exists(), true);
    node.delete_claim().await?;

    node.gone().await?;
    class.gone().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

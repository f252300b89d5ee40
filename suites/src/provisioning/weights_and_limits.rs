use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "The heavier pool supplies nodes until it is at its limit, and then the lighter one does."
);

async fn run(world: &World) -> Result {
    let light = world.node_pool(fixtures::on_demand().named("light").weight(1)).await?;
    let heavy = world.node_pool(fixtures::on_demand().named("heavy").weight(100)).await?;
    let app = world.deploy(fixtures::web().one_per_node()).await?;
    let first = app.ready().await?.only_node()?;
    first.check_label(keys::NODE_POOL, heavy.name()).await?;

    heavy.change("a limit that it has reached", |pool| pool.limit("cpu", 1)).await?;
    app.scale(2).await?;

    app.ready().await?;
    world.claim_besides(&[&first]).await?.check_label(keys::NODE_POOL, light.name()).await
}

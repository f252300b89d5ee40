use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "The heaviest pool supplies nodes until it is at its limit, and then the next heaviest does."
);

async fn run(world: &World) -> Result {
    // Neither their names nor their ages are in the order of their weights.
    let pool = |name| fixtures::on_demand().named(name);
    world.node_pool(pool("a-weightless")).await?;
    let heavy = world.node_pool(pool("b-heavy").weight(100)).await?;
    let middle = world.node_pool(pool("c-middle").weight(99)).await?;
    world.node_pool(pool("d-light").weight(1)).await?;
    let app = world.deploy(fixtures::web().one_per_node()).await?;
    let first = app.ready().await?.only_node()?;
    first.check_label(keys::NODE_POOL, heavy.name()).await?;

    heavy.change("a limit that it has reached", |pool| pool.limit("cpu", 1)).await?;
    app.scale(2).await?;

    let second = world.must("another pool takes over", world.claim_besides(&[&first])).await?;
    second.check_label(keys::NODE_POOL, middle.name()).await?;
    app.ready().await.map(drop)
}

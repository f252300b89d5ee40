use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node class that is deleted and made again under its name gets a new instance profile, and launches nodes."
);

async fn run(world: &World) -> Result {
    let class = world.default_class().await?;
    class.delete().await?;
    class.gone().await?;

    let class = world.node_class(fixtures::DEFAULT_CLASS, json!({})).await?;

    world.must("the class turns Ready again", class.ready()).await?;
    world.occupied_pool(fixtures::on_demand(), fixtures::web()).await.map(drop)
}

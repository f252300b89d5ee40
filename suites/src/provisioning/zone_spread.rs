use crate::prelude::*;

use std::collections::BTreeSet;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Replicas that spread by zone get a node in each of three zones.")
        .needs(&[FakeCloud]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;

    let nodes = world.deploy(fixtures::web().replicas(3).spread_by_zone()).await?.ready().await?;

    let zones: BTreeSet<_> =
        try_join_all(nodes.iter().map(|it| it.label(keys::ZONE))).await?.into_iter().collect();
    world.check("the replicas run in three zones", zones.len() == 3, zones);
    Ok(())
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "Pods that a static pool cannot hold grow only the dynamic pool beside it.")
        .feature_gates(&["StaticCapacity"])
        .since(1, 8);

async fn run(world: &World) -> Result {
    let fixed = world.node_pool(fixtures::on_demand().named("fixed").replicas(1)).await?;
    fixed.has_nodes(1).await?;
    let dynamic = world.node_pool(fixtures::on_demand().named("dynamic")).await?;

    let nodes = world.deploy(fixtures::web().replicas(3).one_per_node()).await?.ready().await?;

    let pools = try_join_all(nodes.iter().map(|node| node.label(keys::NODE_POOL))).await?;
    let in_dynamic = pools.iter().filter(|pool| pool.as_deref() == Some(dynamic.name())).count();
    world.check("two pods run in the dynamic pool", in_dynamic == 2, pools);
    Ok(())
}

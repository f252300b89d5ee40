use crate::prelude::*;

const PODS_PER_NODE: u32 = 10;

/// Grows a fleet, then has a tenth of it drift, a tenth interrupted, and half of it consolidated.
pub(super) async fn lives_through(world: &World, nodes: u32) -> Result {
    // An m5.large has room for ten of these pods and not for eleven.
    let app = |name, nodes| {
        let app = fixtures::workload(name).replicas(nodes * PODS_PER_NODE).cpu("185m");
        world.deploy(app.select(keys::NODE_POOL, &world.scoped(name)))
    };
    let pool = |name| {
        world.node_pool(
            fixtures::on_demand().named(name).require(keys::INSTANCE_TYPE, &["m5.large"]),
        )
    };
    world.default_class().await?;
    let (drifting, shrinking) = (pool("drifting").await?, pool("shrinking").await?);
    pool("interrupted").await?;
    let tenth = nodes / 10;
    let apps = [
        app("drifting", tenth).await?,
        app("interrupted", tenth).await?,
        app("shrinking", nodes - 2 * tenth).await?,
    ];
    let [drifted, interrupted, _] =
        [apps[0].ready().await?, apps[1].ready().await?, apps[2].ready().await?];

    drifting.drift().await?;
    drifted.gone().await?;
    apps[0].ready().await?;

    for node in interrupted.iter() {
        world.notify(Notice::ScheduledChange(vec![node.instance_id().await?])).await?;
    }
    interrupted.gone().await?;
    apps[1].ready().await?;

    apps[2].scale(0).await?;
    apps[2].ready().await?;
    shrinking.consolidate().await?;
    shrinking.has_nodes(0).await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)?;
    world.expect_exercised(INTERRUPTION_HANDLED)
}

use crate::prelude::*;

const PODS_PER_NODE: u32 = 10;

/// Grows a fleet. Then a fiftieth of it drifts, a tenth is interrupted, and a fifth loses half its
/// pods and is packed again. At last the rest is emptied.
pub(super) async fn grow_disrupt_and_shrink(world: &World, nodes: u32) -> Result {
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
    let (drifting, packing) = (pool("drifting").await?, pool("packing").await?);
    let (_interrupted, emptying) = (pool("interrupted").await?, pool("emptying").await?);
    // Karpenter replaces one drifted node in a round, which takes seconds in a large cluster.
    let [drifts, notices, packed] = [nodes / 50, nodes / 10, nodes / 5];
    let on_drifting = app("drifting", drifts).await?;
    let on_interrupted = app("interrupted", notices).await?;
    let on_packing = app("packing", packed).await?;
    let on_emptying = app("emptying", nodes - drifts - notices - packed).await?;
    let (drifted, interrupted) = (on_drifting.ready().await?, on_interrupted.ready().await?);
    on_packing.ready().await?;
    on_emptying.ready().await?;

    drifting.drift().await?;
    drifted.gone().await?;
    on_drifting.ready().await?;

    for node in interrupted.iter() {
        world.notify(Notice::ScheduledChange(vec![node.instance_id().await?])).await?;
    }
    interrupted.gone().await?;
    on_interrupted.ready().await?;

    on_packing.scale(packed * PODS_PER_NODE / 2).await?;
    on_packing.ready().await?;
    packing.consolidate().await?;
    packing.has_nodes(packed as usize / 2).await?;
    on_packing.ready().await?;

    on_emptying.scale(0).await?;
    on_emptying.ready().await?;
    emptying.consolidate().await?;
    emptying.has_nodes(0).await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)?;
    world.expect_exercised(INTERRUPTION_HANDLED)
}

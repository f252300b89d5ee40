use crate::prelude::*;

const PODS_PER_NODE: u32 = 10;
/// With a hundred nodes in all, no pool then outgrows a real cloud's usual `cpu_limit`.
const EMPTYING: [&str; 4] = ["emptying-a", "emptying-b", "emptying-c", "emptying-d"];

/// Grows a fleet. Then a fiftieth of it drifts, a tenth is interrupted, and a fifth loses half its
/// pods and is packed again. At last the rest is emptied.
pub(super) async fn grow_disrupt_and_shrink(world: &World, nodes: u32) -> Result {
    // An m5.large has room for ten of these pods and not for eleven, with EKS's daemons or without.
    let app = |name, nodes| {
        let app =
            fixtures::workload(name).replicas(nodes * PODS_PER_NODE).request("memory", "660Mi");
        world.deploy(app.select(keys::NODE_POOL, &world.scoped(name)))
    };
    let pool = |name| {
        world.node_pool(
            fixtures::on_demand().named(name).require(keys::INSTANCE_TYPE, &["m5.large"]),
        )
    };
    world.default_class().await?;
    let (drifting, packing) = (pool("drifting").await?, pool("packing").await?);
    pool("interrupted").await?;
    let emptying = try_join_all(EMPTYING.map(pool)).await?;
    // Karpenter replaces one drifted node in a round, which takes seconds in a large cluster.
    let [drifts, notices, packed] = [nodes / 50, nodes / 10, nodes / 5];
    let on_drifting = app("drifting", drifts).await?;
    let on_interrupted = app("interrupted", notices).await?;
    let on_packing = app("packing", packed).await?;
    let rest = nodes - drifts - notices - packed;
    let on_emptying =
        try_join_all(EMPTYING.map(|name| app(name, rest / EMPTYING.len() as u32))).await?;
    let (drifted, interrupted) = (on_drifting.ready().await?, on_interrupted.ready().await?);
    on_packing.ready().await?;
    try_join_all(on_emptying.iter().map(App::ready)).await?;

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

    try_join_all(on_emptying.iter().map(|app| app.scale(0))).await?;
    try_join_all(emptying.iter().map(Pool::consolidate)).await?;
    try_join_all(emptying.iter().map(|pool| pool.has_nodes(0))).await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)?;
    world.expect_exercised(INTERRUPTION_HANDLED)
}

use crate::prelude::*;

pub(super) fn pool_and_narrow_pod() -> (PoolSpec, fixtures::WorkloadSpec) {
    let types = ["c5.large", "m5.large", "r5.large"];
    let pool = fixtures::on_demand().require_choice(keys::INSTANCE_TYPE, &types, 3);
    (pool, fixtures::workload("narrow").select(keys::INSTANCE_CATEGORY, "m"))
}

pub const SCENARIO: Scenario =
    scenario!(Aws, "A pod that leaves a pool fewer types than its minValues gets no node.");

async fn run(world: &World) -> Result {
    let (pool, narrow) = pool_and_narrow_pod();
    world.node_pool(pool).await?;
    let narrow = world.deploy(narrow).await?;

    narrow.unschedulable().await?;
    world.pause(secs(5), "for a claim that should not come").await;
    world.check_eq("no claim is made", world.look(|view| view.claims_ever().count()), 0);

    narrow.delete().await?;
    world.deploy(fixtures::web()).await?.ready().await.map(drop)
}

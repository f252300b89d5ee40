use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A node expires although its pool's budget is zero and it has do-not-disrupt, and its pod gets another."
);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().budget("0").expire_after(world.boot_time());
    let pool = pool.annotation(keys::DO_NOT_DISRUPT, "true");
    let (pool, app, old) = world.occupied_pool(pool, fixtures::web()).await?;
    pool.change("keep later nodes", |pool| pool.expire_after(mins(600))).await?;

    old.gone().await?;

    app.ready().await?;
    world.expect_exercised(EXPIRED_CLAIM_DELETED)
}

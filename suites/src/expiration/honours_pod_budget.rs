use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "The drain of an expired node never takes down more pods than their budget allows."
);

async fn run(world: &World) -> Result {
    let pool =
        world.node_pool(fixtures::on_demand().budget("0").expire_after(world.boot_time())).await?;
    let app = world.deploy(fixtures::web().replicas(3)).await?;
    let old = app.ready().await?;
    pool.change("keep later nodes", |pool| pool.expire_after(mins(600))).await?;
    app.allow_unavailable(1).await?;
    let since = world.now();
    if old.iter().any(|node| node.reached(Milestone::Deleting).is_some()) {
        return Err(Stop::GaveUp { waiting_for: "the budget, as the node expired first".into() });
    }

    old.gone().await?;

    app.ready().await?;
    world.check_eq("two pods serve at the worst moment", app.fewest_serving_since(since), 2);
    world.expect_exercised(EXPIRED_CLAIM_DELETED)
}

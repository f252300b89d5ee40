use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Two nodes are exchanged for one that costs less than both together, and not for one that costs the same."
)
.needs(&[FakeCloud])
.because(EXACT_PRICES);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().instance_types(&["m5.large", "m5.xlarge"]).budget("0");
    let pool = pool.consolidate(Consolidate::WhenEmptyOrUnderutilized);
    let (pool, app, _) = world.occupied_pool(pool, fixtures::web().cpu("1200m")).await?;
    app.scale(2).await?;
    let old = app.ready().await?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;
    pool.set_budget("100%").await?;
    world.pause(CONSOLIDATION_ROUND, "with only an equal price on offer").await;
    old.check_undisturbed("when one node would cost as much as two");

    let with_cheaper = ["m5.large", "m5.xlarge", "c5.xlarge"];
    pool.change("allow a cheaper type", |pool| pool.instance_types(&with_cheaper)).await?;

    try_join_all(old.iter().map(|node| node.check_disrupted_as("Underutilized"))).await?;
    app.ready().await?.only_node()?.check_label(keys::INSTANCE_TYPE, "c5.xlarge").await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "Of empty nodes that were chosen together, one that gets a pod, an annotation or a budget of zero before the decision falls due stays."
);

async fn run(world: &World) -> Result {
    let empty = |name: &'static str| async move {
        let pool = fixtures::on_demand().budget("0").consolidate(Consolidate::WhenEmpty);
        let (pool, app, node) = world.occupied_pool(pool, fixtures::workload(name)).await?;
        app.scale(0).await?;
        Result::Ok((pool, app, node))
    };
    let (refilled, annotated, closed, unchanged) = futures::try_join!(
        empty("refilled"),
        empty("annotated"),
        empty("closed"),
        empty("unchanged")
    )?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    let pools = [&refilled.0, &annotated.0, &closed.0, &unchanged.0];
    let change = arrange::during_decision(world, &pools, async {
        refilled.1.scale(1).await?;
        annotated.2.set_protected(true).await?;
        closed.0.set_budget("0").await?;
        refilled.1.ready().await.map(drop)
    })
    .await?;

    change.check_spares(&refilled.2, "once it has a pod again")?;
    change.check_spares(&annotated.2, "once it is annotated")?;
    change.check_spares(&closed.2, "once its budget is zero")?;
    unchanged.2.check_disrupted_as("Empty").await?;
    world.expect_exercised(ONLY_ELIGIBLE_DISRUPTED)
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A consolidation of several nodes is called off when their budget closes, or some of them are protected, before it falls due."
);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().instance_types(&["m5.large"]).budget("0");
    let pool = world.node_pool(pool.consolidate(Consolidate::WhenEmptyOrUnderutilized)).await?;
    let (app, nodes) = arrange::spread_thin(world, 4).await?;
    let nodes: [_; 4] = nodes.exactly()?;

    let closing = arrange::during_decision(world, &[&pool], pool.set_budget("0")).await?;
    for node in &nodes {
        closing.check_spares(node, "once its budget is zero")?;
    }

    // Three of the four are chosen, so the choice has a protected node and one that is not.
    let [annotated, occupied, free, _] = &nodes;
    let protecting = arrange::during_decision(world, &[&pool], async {
        annotated.set_protected(true).await?;
        app.protect_on(occupied).await
    })
    .await?;

    free.must_be_picked("in a later decision").await?;
    protecting.check_spares(annotated, "once it is annotated")?;
    protecting.check_spares(occupied, "once its pod is protected")?;
    world.expect_exercised(PROTECTED_NODE_SPARED)
}

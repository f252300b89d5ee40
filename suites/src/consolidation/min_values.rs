use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Two nodes are packed into one of them where a cheaper replacement would have fewer types than minValues."
);

async fn run(world: &World) -> Result {
    let choice = ["m5.large", "r5.large"];
    let pool = fixtures::on_demand().require_choice(keys::INSTANCE_TYPE, &choice, 2).budget("0");
    let pool = world.node_pool(pool.consolidate(Consolidate::WhenEmptyOrUnderutilized)).await?;
    let (app, nodes) = arrange::spread_thin(world, 2).await?;
    world.pause(secs(10), "for the controller to find both nodes idle").await;

    pool.set_budget("100%").await?;

    world.must("one of the two nodes goes", nodes.first_gone()).await?;
    app.ready().await?;
    pool.check_claims_made(2, "when the pods fit on one that is there");
    Ok(())
}

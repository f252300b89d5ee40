use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Of two subnets in a zone, a node gets the one with more free addresses.")
        .needs(&[FakeCloud])
        .because("the cluster's stack has one subnet in each zone");

async fn run(world: &World) -> Result {
    // The isolated subnets are the smaller ones, and a node in one of them cannot join.
    let both = json!([fixtures::variant("isolated")[0], fixtures::variant("standard")[0]]);
    world.node_class("both", json!({"subnetSelectorTerms": both})).await?.ready().await?;
    world.node_pool(fixtures::on_demand().class("both")).await?;

    world.deploy(fixtures::web()).await?.must_be_scheduled().await
}

use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(KnownIssues, "A drain goes on after one eviction meets a conflict (core#3144).")
        .needs(&[ApiProxy]);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let conflict = FaultEffect::refuse(409, "Conflict");
    let conflict = Fault::api_request(Verb::Create, "pods/eviction", conflict);
    let conflict = world.faults().once(conflict).await?;

    node.delete_claim().await?;

    conflict.struck().await?;
    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

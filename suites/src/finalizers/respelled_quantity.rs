use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim goes although its memory request is spelled differently once read back (core#1578)."
)
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    // The sum is stored as 132072000, which a Go client writes back as 132072k.
    let requests =
        fixtures::web().containers(json!({"memory": "125Mi"}), [json!({"memory": "1M"})]);
    let app = world.deploy(requests).await?;
    let node = app.ready().await?.only_node()?;
    node.claim_when("ask for memory in digits that end in 000", |claim| {
        claim.requests.get("memory").is_some_and(|memory| memory.ends_with("000"))
    })
    .await?;

    node.delete_claim().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

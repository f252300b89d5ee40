use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim goes although its memory request is spelled differently once read back (core#1578)."
)
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let mut app = world.deploy(asking("web", 0)).await?;
    let mut node = app.ready().await?.only_node()?;
    // The cluster's own daemons add to the sum, by an amount that only a claim shows.
    let missing = bytes_to_the_next_thousand(&node).await?;
    if missing > 0 {
        (_, app, node) =
            world.occupied_pool(fixtures::on_demand(), asking("padded", missing)).await?;
    }
    node.claim_when("ask for memory in digits that end in 000", |claim| {
        claim.requests.get("memory").is_some_and(|memory| memory.ends_with("000"))
    })
    .await?;

    node.delete_claim().await?;

    node.gone().await?;
    app.ready().await?;
    world.expect_exercised(DELETION_FINISHES)
}

/// With no padding the sum is stored as 132072000, which a Go client writes back as 132072k.
fn asking(name: &'static str, padding: u64) -> WorkloadSpec {
    let second = json!({"memory": (1_000_000 + padding).to_string()});
    fixtures::workload(name).containers(json!({"memory": "125Mi"}), [second])
}

async fn bytes_to_the_next_thousand(node: &Node<'_>) -> Result<u64> {
    let claim = node.claim().await?;
    let bytes = claim.requests.get("memory").and_then(|it| plumbline_quantity::units(it));
    Ok(bytes.map_or(0, |bytes| bytes.next_multiple_of(1000) - bytes))
}

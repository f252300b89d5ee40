use crate::prelude::*;

/// Karpenter writes a claim's time of last pod activity at most this often.
const DEDUPLICATION: jiff::SignedDuration = secs(11);

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A pod that comes to a node, or leaves it, moves the time from which its wait for consolidation counts."
);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let mut last = node
        .claim_when("note its first pod", |it| it.last_pod_event.is_some())
        .await?
        .last_pod_event;

    for replicas in [2, 1] {
        world.pause(DEDUPLICATION, "so that the next pod counts").await;
        let changed = world.now();
        app.scale(replicas).await?;
        last =
            node.claim_when("note the change", |it| it.last_pod_event > last).await?.last_pod_event;
        node.check("notes when its pods changed", last >= Some(changed - secs(1)), last);
    }
    Ok(())
}

use crate::prelude::*;

/// Longer than the 10 s within which Karpenter notes no second change of pods.
const CONSOLIDATE_AFTER: jiff::SignedDuration = secs(12);

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A pod that comes to a node, or leaves it, starts the node's wait for consolidation afresh."
);

async fn run(world: &World) -> Result {
    let (_, app, node) = world.occupied_pool(waiting_pool(), fixtures::web()).await?;
    let mut last = consolidatable(&node, None).await?;

    for replicas in [2, 1] {
        let changed = world.now();
        app.scale(replicas).await?;

        last = consolidatable(&node, last).await?;
        node.check("notes when its pods changed", last >= Some(changed - secs(1)), last);
    }
    Ok(())
}

pub(super) fn waiting_pool() -> PoolSpec {
    let wait = format!("{}s", CONSOLIDATE_AFTER.as_secs());
    fixtures::on_demand().with(json!({"disruption": {"consolidateAfter": wait}}))
}

/// Demands that the claim notes a change of pods later than `last`, and turns Consolidatable its
/// full wait after that. Gives the time of the change.
pub(super) async fn consolidatable(
    node: &Node<'_>,
    last: Option<jiff::Timestamp>,
) -> Result<Option<jiff::Timestamp>> {
    let has_waited = node.claim_when("wait anew", |claim| {
        let since = claim.conditions.get(Conditions::CONSOLIDATABLE).and_then(|it| it.since);
        claim.last_pod_event > last && since > claim.last_pod_event
    });
    let claim = node.must("turns Consolidatable anew after its pods change", has_waited).await?;
    let since = claim.conditions.get(Conditions::CONSOLIDATABLE).and_then(|it| it.since);
    let waited = since.zip(claim.last_pod_event).map(|(since, event)| since.duration_since(event));
    node.check("waits for its consolidateAfter", waited >= Some(CONSOLIDATE_AFTER), waited);
    Ok(claim.last_pod_event)
}

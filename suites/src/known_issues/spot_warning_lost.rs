use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A node is drained for a spot warning that comes while the controller's view of claims lags behind its launch."
)
.needs(&[Aws, ApiProxy, FakeCloud, InterruptionQueue]);

async fn run(world: &World) -> Result {
    let (app, lag) = arrange::launch_with_stale_claims(world, fixtures::spot()).await?;
    let node = world.first_claim().await?;

    world.perform(Action::ReclaimSpot(node.instance_id().await?)).await?;
    // The queue need not empty: a controller may rightly leave the warning there to try again.
    world.pause(secs(5), "for the controller to read the warning").await;
    lag.heal().await?;

    node.reaches_within(mins(2), Milestone::ClaimGone).await?;
    app.ready().await.map(drop)
}

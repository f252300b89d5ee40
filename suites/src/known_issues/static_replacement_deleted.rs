use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A static pool keeps the replacement of a drifted node when the reply to its creation is slow (core#3250)."
)
.needs(&[ApiProxy])
.feature_gates(&["StaticCapacity"])
.since(1, 8);

async fn run(world: &World) -> Result {
    let (pool, _, old) =
        world.occupied_pool(fixtures::on_demand().replicas(1), fixtures::web()).await?;
    let reply = Fault::api_request(Verb::Create, "nodeclaims", FaultEffect::HoldReply);
    let reply = world.faults().once(reply).await?;

    pool.drift().await?;
    let new = world.claim_besides(&[&old]).await?;
    // Any change will do. Usually it is the controller's own mark, which it sees a moment late.
    let touch = json!({"metadata": {"annotations": {"plumbline.test/touched": "true"}}});
    old.claim_object().patch(touch).await?;
    let is_deleted = |view: &View| {
        view.cluster.claims.get(new.claim_name()).is_none_or(|it| it.meta.deleting.is_some())
    };
    world.pause_unless(secs(65), "for the pool to count its nodes", is_deleted).await?;
    reply.heal().await?;

    old.reaches_within(mins(1), Milestone::ClaimGone).await?;
    pool.has_nodes(1).await?;
    world.expect_exercised(NO_SURPLUS_NODE)
}

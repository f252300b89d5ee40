use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "Scaling goes on after a claim is deleted before the reply to its creation arrives (core#3176)."
)
.needs(&[ApiProxy]);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    // With its finalizer the claim would launch, and go only with its instance.
    let finalizer = Fault::api_request(Verb::Patch, "nodeclaims", FaultEffect::HoldRequest);
    let finalizer = world.faults().until_healed(finalizer).await?;
    let reply = Fault::api_request(Verb::Create, "nodeclaims", FaultEffect::HoldReply);
    let reply = world.faults().once(reply).await?;
    let app = world.deploy(fixtures::web()).await?;

    let claim = world.first_claim().await?;
    claim.delete_claim().await?;
    claim.gone().await?;
    finalizer.heal().await?;
    world.pause(SKEW, "for the controller to see it gone").await;
    reply.heal().await?;

    app.ready().await?;
    world.expect_exercised(POD_GETS_NODE)
}

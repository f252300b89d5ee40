use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A claim that cannot launch is removed after five minutes, and another takes its place."
)
.needs(&[FakeCloud])
.since(1, 7);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let refusal = Fault::cloud_call("CreateFleet", FaultEffect::refuse(400, "PendingVerification"));
    let refusals = world.faults().until_healed(refusal).await?;
    let app = world.deploy(fixtures::web()).await?;
    let stuck = world.first_claim().await?;
    refusals.struck_times(2).await?;
    world.pause(secs(1), "for the failure to be written to the claim").await;

    stuck.backdate(Conditions::LAUNCHED, mins(4)).await?;
    world.pause(secs(3), "with a minute left").await;
    stuck.check_not_yet(Milestone::Deleting, "before its five minutes are up");
    stuck.backdate(Conditions::LAUNCHED, mins(5)).await?;

    stuck.gone().await?;
    refusals.heal().await?;
    app.ready().await?;
    world.expect_exercised(UNJOINED_CLAIM_REMOVED)
}

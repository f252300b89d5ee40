use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "The controller survives a slow refusal of the claim that was to replace a static pool's last node."
)
.needs(&[ApiProxy])
.feature_gates(&["StaticCapacity"])
.since(1, 8);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().replicas(1).budget("0")).await?;
    let old = pool.has_nodes(1).await?.only_node()?;
    // Slow and then refused is what an admission webhook that times out does to a request.
    let key = "not a key";
    pool.change("claims that the API server refuses", |it| it.annotation(key, "")).await?;
    let creation = Fault::api_request(Verb::Create, "nodeclaims", FaultEffect::HoldRequest);
    let creation = world.faults().once(creation).await?;

    old.delete_claim().await?;
    creation.struck().await?;
    old.gone().await?;
    world.pause(SKEW, "for the controller to see the claim go").await;
    creation.heal().await?;

    world.pause(SKEW, "for the refusal to arrive").await;
    pool.delete().await?;
    world.expect_exercised(CONTROLLER_STAYS_UP)
}

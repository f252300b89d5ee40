use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A static pool keeps its empty nodes from consolidation and its drifted ones under a budget of zero, and makes up for one that is deleted."
)
.feature_gates(&["StaticCapacity"])
.since(1, 8);

async fn run(world: &World) -> Result {
    let pool = |name| fixtures::on_demand().named(name).replicas(2);
    let idle =
        world.node_pool(pool("idle").consolidate(Consolidate::WhenEmptyOrUnderutilized)).await?;
    let drifting = world.node_pool(pool("drifting").budget("0")).await?;
    let (empty, drifted) = (idle.must_have_nodes(2).await?, drifting.must_have_nodes(2).await?);
    drifting.drift().await?;
    world.pause(CONSOLIDATION_ROUND, "for a disruption that should not come").await;
    empty.check_undisturbed("in a static pool");
    drifted.check_undisturbed("under a budget of zero");

    empty[0].delete_claim().await?;

    idle.must_make_claims(3).await?;
    idle.has_nodes(2).await?;
    idle.check_claims_made(3, "after one deletion");
    world.expect_exercised(BUDGET_RESPECTED)
}

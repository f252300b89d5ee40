use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A static pool with room for one more node replaces a drifted one, although the first attempt to taint it failed."
)
.needs(&[ApiProxy])
.feature_gates(&["StaticCapacity"])
.since(1, 8);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().replicas(1).limit("nodes", 2)).await?;
    let old = pool.has_nodes(1).await?.only_node()?;
    let refusal = FaultEffect::refuse(500, "InternalError");
    let taints =
        world.faults().until_healed(Fault::api_request(Verb::Patch, "nodes", refusal)).await?;

    pool.drift().await?;
    // The controller tries a taint four times before it gives a command up.
    taints.struck_times(4).await?;
    taints.heal().await?;

    old.check_disrupted_as("Drifted").await
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Scale,
    "100 nodes and 1,000 pods go through drift, an interruption storm and consolidation."
)
.needs(&[Aws, InterruptionQueue, WholeCluster])
.stretch_deadlines(4);

async fn run(world: &World) -> Result {
    super::fleet::grow_disrupt_and_shrink(world, 100).await
}

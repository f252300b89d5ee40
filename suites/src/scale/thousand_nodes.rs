use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Scale,
    "1,000 nodes and 10,000 pods go through drift, an interruption storm and consolidation."
)
.needs(&[Aws, InterruptionQueue, FakeCloud, WholeCluster])
.because("1,000 real nodes need 2,000 vCPUs, far past an account's usual quota")
.stretch_deadlines(20);

async fn run(world: &World) -> Result {
    super::fleet::grow_disrupt_and_shrink(world, 1000).await
}

use super::tolerations::{Toleration, repaired_on_time};
use crate::prelude::*;

const TOLERATIONS: [Toleration; 5] = [
    ("accelerator", "AcceleratedHardwareReady", Status::False, 10),
    ("storage", "StorageReady", Status::False, 30),
    ("network", "NetworkingReady", Status::False, 30),
    ("kernel", "KernelReady", Status::False, 30),
    ("runtime", "ContainerRuntimeReady", Status::False, 30),
];

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Each fault that the node agent reports is tolerated for its time, to the second, and then repaired although a newer fault is not yet due."
)
.feature_gates(&["NodeRepair"])
.since(1, 2);

async fn run(world: &World) -> Result {
    try_join_all(TOLERATIONS.map(|it| repaired_on_time(world, it))).await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}

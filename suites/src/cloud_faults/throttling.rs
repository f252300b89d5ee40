use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "A node is launched and removed although EC2 throttles both calls at first.")
        .needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    super::refused_calls::launch_and_delete_despite_errors(world, 4, 503, "RequestLimitExceeded")
        .await
}

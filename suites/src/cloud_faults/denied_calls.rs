use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "A node is launched and removed although both calls are denied at first.")
        .needs(&[Aws, FakeCloud]);

async fn run(world: &World) -> Result {
    super::refused_calls::launch_and_delete_despite_errors(world, 2, 403, "UnauthorizedOperation")
        .await
}

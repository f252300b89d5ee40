use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "When the leader dies during a replacement, the other replica replaces the node safely."
)
.controller(ControllerSettings { replicas: 2, ..ControllerSettings::DEFAULT });

async fn run(world: &World) -> Result {
    arrange::replacement_ends_safely(world, world.perform(Action::KillController)).await
}

use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A replacement that the controller forgets on being killed still ends safely."
)
.needs(&[OwnController]);

async fn run(world: &World) -> Result {
    arrange::replacement_ends_safely(world, world.restart_controller()).await
}

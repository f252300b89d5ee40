use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Faults, "A replacement that is in flight during an upgrade ends safely.")
        .needs(&[Upgrade])
        .controller(ControllerSettings { starts_older: true, ..ControllerSettings::DEFAULT });

async fn run(world: &World) -> Result {
    arrange::replacement_ends_safely(world, world.perform(Action::UpgradeController)).await
}

//! The controller and its CRDs are replaced under running nodes.

mod during_replacement;
mod live_fleet;

pub const SCENARIOS: &[plumbline_world::Scenario] =
    &[during_replacement::SCENARIO, live_fleet::SCENARIO];

//! Hundreds of nodes at once.

mod fleet;
mod hundred_nodes;
mod thousand_nodes;

pub const SCENARIOS: &[plumbline_world::Scenario] =
    &[hundred_nodes::SCENARIO, thousand_nodes::SCENARIO];

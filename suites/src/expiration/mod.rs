//! Nodes go when they reach their age.

mod honours_pod_budget;
mod ignores_budget;

pub const SCENARIOS: &[plumbline_world::Scenario] =
    &[honours_pod_budget::SCENARIO, ignores_budget::SCENARIO];

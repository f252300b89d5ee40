//! Unhealthy nodes are replaced.

mod agent_conditions;
mod not_ready;
mod too_many_unhealthy;

pub const SCENARIOS: &[plumbline_world::Scenario] =
    &[agent_conditions::SCENARIO, not_ready::SCENARIO, too_many_unhealthy::SCENARIO];

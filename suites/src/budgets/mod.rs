//! How many nodes may be disrupted at once.

mod drift_one_at_a_time;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[drift_one_at_a_time::SCENARIO,];

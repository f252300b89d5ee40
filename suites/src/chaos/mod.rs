//! Something else in the cluster works against the autoscaler.

mod hostile_taints;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[hostile_taints::SCENARIO];

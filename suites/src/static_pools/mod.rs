//! Pools with a fixed number of nodes.

mod beside_dynamic;
mod drift_within_limit;
mod follows_replicas;
mod shrinks_in_order;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    beside_dynamic::SCENARIO,
    drift_within_limit::SCENARIO,
    follows_replicas::SCENARIO,
    shrinks_in_order::SCENARIO,
];

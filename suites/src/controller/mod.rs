//! The controller dies in the middle of its work.

mod failover;
mod killed_during_drain;
mod killed_during_launch;
mod killed_during_replacement;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    failover::SCENARIO,
    killed_during_drain::SCENARIO,
    killed_during_launch::SCENARIO,
    killed_during_replacement::SCENARIO,
];

//! The drain of a node, and what may hold it up.

mod deadline_overrides;
mod drain_tiers;
mod pod_already_stopping;
mod protected_pod_waits;
mod timed_protection;
mod tolerating_pod;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    deadline_overrides::SCENARIO,
    drain_tiers::SCENARIO,
    pod_already_stopping::SCENARIO,
    protected_pod_waits::SCENARIO,
    timed_protection::SCENARIO,
    tolerating_pod::SCENARIO,
];

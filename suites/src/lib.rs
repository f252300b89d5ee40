//! Plumbline's scenarios: one folder a suite, one file a behaviour.

mod api_faults;
mod arrange;
mod budgets;
mod chaos;
mod claims;
mod cloud_faults;
mod collection;
mod consolidation;
mod controller;
mod diagnosis;
mod drift;
mod expiration;
mod finalizers;
mod images;
mod interruption;
mod join;
mod prelude;
mod provisioning;
mod repair;
mod replacement;
mod scale;
mod static_pools;
mod storage;
mod termination;
mod upgrade;

/// The simplest scenario leads, so that the first verdict comes soon. Then come the suites that wait
/// longest, so that a run does not end on one of them alone.
pub fn catalogue() -> Vec<plumbline_world::Scenario> {
    let mut scenarios = [
        api_faults::SCENARIOS,
        budgets::SCENARIOS,
        consolidation::SCENARIOS,
        chaos::SCENARIOS,
        collection::SCENARIOS,
        controller::SCENARIOS,
        upgrade::SCENARIOS,
        static_pools::SCENARIOS,
        replacement::SCENARIOS,
        drift::SCENARIOS,
        termination::SCENARIOS,
        expiration::SCENARIOS,
        repair::SCENARIOS,
        cloud_faults::SCENARIOS,
        diagnosis::SCENARIOS,
        interruption::SCENARIOS,
        finalizers::SCENARIOS,
        join::SCENARIOS,
        storage::SCENARIOS,
        claims::SCENARIOS,
        provisioning::SCENARIOS,
        images::SCENARIOS,
        scale::SCENARIOS,
    ]
    .concat();
    scenarios.sort_by_key(|scenario| scenario.name() != join::SIMPLEST.name());
    scenarios
}

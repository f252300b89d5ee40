//! Plumbline's scenarios: one folder a suite, one file a behaviour.

mod budgets;
mod finalizers;
mod interruption;
mod join;
mod prelude;
mod replacement;

/// Suites that wait longest come first, so that a run does not end on one of them alone.
pub fn catalogue() -> Vec<plumbline_world::Scenario> {
[budgets::SCENARIOS,replacement::SCENARIOS,interruption::SCENARIOS,finalizers::SCENARIOS,join::SCENARIOS,].concat()
}

//! The choice of a machine image.

mod families_join;
mod selection;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[families_join::SCENARIO, selection::SCENARIO];

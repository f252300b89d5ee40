//! A flawed node class keeps its instance out, and the diagnosis says why.

mod no_way_out;
mod role_not_accepted;
mod trial;
mod unsuitable_boot;
mod unusable_key;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    no_way_out::SCENARIO,
    role_not_accepted::SCENARIO,
    unsuitable_boot::SCENARIO,
    unusable_key::SCENARIO,
];

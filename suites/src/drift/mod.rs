//! Nodes that no longer match their pool or class are replaced.

mod class_edits;
mod class_selection;
mod class_settings;
mod empty_node;
mod hash_version;
mod held_back;
mod instance_profile;
mod pool_template;
mod replacement_stuck_starting;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    class_selection::SCENARIO,
    class_settings::SCENARIO,
    empty_node::SCENARIO,
    hash_version::SCENARIO,
    held_back::SCENARIO,
    instance_profile::SCENARIO,
    pool_template::SCENARIO,
    replacement_stuck_starting::SCENARIO,
];

//! Instances without a claim, and claims without an instance.

mod instance_vanishes;
mod registered_without_node;
mod stray_instance;

pub const SCENARIOS: &[plumbline_world::Scenario] =
    &[instance_vanishes::SCENARIO, registered_without_node::SCENARIO, stray_instance::SCENARIO];

//! Pods with volumes.

mod attach_limit;
mod attachments_hold_node;
mod volume_follows_pod;
mod zonal_volume;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    attach_limit::SCENARIO,
    attachments_hold_node::SCENARIO,
    volume_follows_pod::SCENARIO,
    zonal_volume::SCENARIO,
];

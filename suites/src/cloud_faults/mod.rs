//! EC2 fails the controller, or misleads it.

mod denied_calls;
mod dies_at_boot;
mod hangs_in_shutdown;
mod lost_launch_reply;
mod no_capacity;
mod no_capacity_respelled;
mod partial_fleet;
mod queue_misbehaves;
mod refused_calls;
mod server_errors;
mod stale_reads;
mod throttling;
mod zonal_shift;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    denied_calls::SCENARIO,
    dies_at_boot::SCENARIO,
    hangs_in_shutdown::SCENARIO,
    lost_launch_reply::SCENARIO,
    no_capacity::SCENARIO,
    no_capacity_respelled::SCENARIO,
    partial_fleet::SCENARIO,
    queue_misbehaves::SCENARIO,
    server_errors::SCENARIO,
    stale_reads::SCENARIO,
    throttling::SCENARIO,
    zonal_shift::SCENARIO,
];

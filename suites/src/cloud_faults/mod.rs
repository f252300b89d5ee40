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

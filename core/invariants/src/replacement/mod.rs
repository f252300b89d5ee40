//! Putting a new node in the place of an old one.

pub mod drift_is_acted_on;
pub mod failed_command_spares_node;
pub mod replacement_before_drain;
pub mod replacement_ready_at_eviction;
pub mod taint_kept_while_deleting;

const TOPIC: &str = "replacement";

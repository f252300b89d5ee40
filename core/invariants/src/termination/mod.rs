//! Draining a Node and ending its instance.

pub mod drain_tiers_in_order;
pub mod drained_before_terminate;
pub mod evicts_only_from_tainted_node;
pub mod forced_delete_keeps_grace;
pub mod protected_pod_not_evicted;
pub mod terminates_only_released;

const TOPIC: &str = "termination";

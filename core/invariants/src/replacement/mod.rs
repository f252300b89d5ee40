//! Putting a new node in the place of an old one.

const TOPIC: &str = "replacement";

crate::catalog::invariants! {
    replacement_before_drain::REPLACEMENT_BEFORE_DRAIN,
    replacement_ready_at_eviction::REPLACEMENT_READY_AT_EVICTION,
    failed_command_spares_node::FAILED_COMMAND_SPARES_NODE,
    drift_is_acted_on::DRIFT_IS_ACTED_ON,
    taint_kept_while_deleting::TAINT_KEPT_WHILE_DELETING,
}

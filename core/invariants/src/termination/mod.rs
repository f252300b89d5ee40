//! Draining a Node and ending its instance.

const TOPIC: &str = "termination";

crate::catalog::invariants! {
    evicts_only_from_tainted_node::EVICTS_ONLY_FROM_TAINTED_NODE,
    drain_tiers_in_order::DRAIN_TIERS_IN_ORDER,
    protected_pod_not_evicted::PROTECTED_POD_NOT_EVICTED,
    forced_delete_keeps_grace::FORCED_DELETE_KEEPS_GRACE,
    drained_before_terminate::DRAINED_BEFORE_TERMINATE,
    terminates_only_released::TERMINATES_ONLY_RELEASED,
}

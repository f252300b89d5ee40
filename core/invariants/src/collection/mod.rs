//! Removing what has expired, died or been left over.

const TOPIC: &str = "collection";

crate::catalog::invariants! {
    expired_claim_deleted::EXPIRED_CLAIM_DELETED,
    dead_instance_claim_collected::DEAD_INSTANCE_CLAIM_COLLECTED,
    unhealthy_node_repaired::UNHEALTHY_NODE_REPAIRED,
    stray_instance_collected::STRAY_INSTANCE_COLLECTED,
}

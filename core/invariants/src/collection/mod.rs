//! Removing what has expired, died or been left over.

pub mod dead_instance_claim_collected;
pub mod expired_claim_deleted;
pub mod stray_instance_collected;

const TOPIC: &str = "collection";

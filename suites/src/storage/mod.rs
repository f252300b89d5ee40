//! Pods with volumes.

mod attach_limit;
mod attachments_hold_node;
mod deadline_ends_wait;
mod spread_forbids_zone;
mod volume_claim_deleting;
mod volume_follows_pod;
mod volume_taken;
mod zonal_volume;

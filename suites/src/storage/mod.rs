//! Pods with volumes.

mod attach_limit;
mod attachments_hold_node;
mod deadline_ends_wait;
mod volume_follows_pod;
mod zonal_volume;

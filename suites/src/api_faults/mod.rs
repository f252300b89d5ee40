//! The API server fails the controller, or keeps it waiting.

mod evictions_fail;
mod node_delete_stalls;
mod replacement_refused;
mod stale_watch;
mod status_writes_fail;

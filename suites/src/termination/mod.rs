//! The drain of a node, and what may hold it up.

mod deadline_overrides;
mod drain_tiers;
mod no_room_for_blocked_pod;
mod pod_already_stopping;
mod pods_left_behind;
mod protected_pod_waits;
mod room_during_drain;
mod timed_protection;
mod tolerating_pod;

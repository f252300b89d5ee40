//! The drain of a node, and what may hold it up.

mod deadline_overrides;
mod drain_tiers;
mod pod_already_stopping;
mod protected_pod_waits;
mod timed_protection;
mod tolerating_pod;

//! Pools with a fixed number of nodes.

mod beside_dynamic;
mod deleted_in_foreground;
mod drift_within_budget;
mod drift_within_limit;
mod follows_replicas;
mod keeps_its_nodes;
mod shrinks_in_order;

//! Nodes are removed or exchanged to save money.

mod empty_node;
mod follows_overlay;
mod moves_to_spot;
mod packs_pods;
mod pod_activity;
mod pod_budget_holds;
mod shrinks_node;

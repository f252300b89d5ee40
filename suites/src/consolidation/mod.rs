//! Nodes are removed or exchanged to save money.

mod empty_node;
mod empty_node_changes;
mod finished_pod;
mod follows_overlay;
mod many_into_one;
mod min_values;
mod moves_to_spot;
mod no_saving;
mod packs_pods;
mod pod_activity;
mod pod_budget_holds;
mod protected_meanwhile;
mod room_is_taken;
mod shrinks_node;
mod spot_to_spot;
mod what_counts_as_empty;

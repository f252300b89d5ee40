//! The node fits the pods and the pool.

mod burst_against_limit;
mod daemon_overhead;
mod daemon_selection;
mod exact_fit;
mod kubelet_settings;
mod min_values;
mod min_values_relaxed;
mod neighbours;
mod no_node_needed;
mod node_affinity;
mod operators;
mod pod_affinity;
mod price_overlay;
mod selectors;
mod sidecars;
mod taints;
mod template_metadata;
mod weights_and_limits;
mod zone_spread;

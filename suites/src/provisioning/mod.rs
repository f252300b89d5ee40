//! The node fits the pods and the pool.

mod daemon_overhead;
mod min_values;
mod min_values_relaxed;
mod pod_affinity;
mod price_overlay;
mod selectors;
mod sidecars;
mod template_metadata;
mod weights_and_limits;
mod zone_spread;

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

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    daemon_overhead::SCENARIO,
    min_values::SCENARIO,
    min_values_relaxed::SCENARIO,
    pod_affinity::SCENARIO,
    price_overlay::SCENARIO,
    selectors::SCENARIO,
    sidecars::SCENARIO,
    template_metadata::SCENARIO,
    weights_and_limits::SCENARIO,
    zone_spread::SCENARIO,
];

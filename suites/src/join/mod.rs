//! Pending pods get a node.

mod eight_pods_three_nodes;
mod full_timeout;
mod never_joins;
mod one_node;
mod slow_boot;
mod spot_and_arm64;

pub use one_node::SCENARIO as SIMPLEST;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    eight_pods_three_nodes::SCENARIO,
    full_timeout::SCENARIO,
    never_joins::SCENARIO,
    one_node::SCENARIO,
    slow_boot::SCENARIO,
    spot_and_arm64::SCENARIO,
];

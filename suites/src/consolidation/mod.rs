//! Nodes are removed or exchanged to save money.

mod empty_node;
mod follows_overlay;
mod moves_to_spot;
mod packs_pods;
mod pod_activity;
mod pod_budget_holds;
mod shrinks_node;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    empty_node::SCENARIO,
    follows_overlay::SCENARIO,
    moves_to_spot::SCENARIO,
    packs_pods::SCENARIO,
    pod_activity::SCENARIO,
    pod_budget_holds::SCENARIO,
    shrinks_node::SCENARIO,
];

//! The controller as a whole, and what a scenario alone demands of it.

const TOPIC: &str = "controller";

crate::catalog::invariants! {
    controller_stays_up::CONTROLLER_STAYS_UP,
    scaling_resumes::SCALING_RESUMES,
    upgrade_leaves_nodes_alone::UPGRADE_LEAVES_NODES_ALONE,
    scenario_checks::SCENARIO_CHECKS,
}

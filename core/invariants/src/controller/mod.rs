//! The controller as a whole, and what a scenario alone demands of it.

pub mod controller_stays_up;
pub mod scaling_resumes;
pub mod scenario_checks;
pub mod upgrade_leaves_nodes_alone;

const TOPIC: &str = "controller";

//! Whatever is deleted, and whenever, its finalizers clear and its instance ends.

mod delete_before_launch;
mod delete_class;
mod delete_during_launch;
mod delete_node;
mod delete_pool;
mod delete_running_claim;
mod respelled_quantity;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    delete_before_launch::SCENARIO,
    delete_class::SCENARIO,
    delete_during_launch::SCENARIO,
    delete_node::SCENARIO,
    delete_pool::SCENARIO,
    delete_running_claim::SCENARIO,
    respelled_quantity::SCENARIO,
];

//! Notices from EC2 reach the controller through its queue.

mod failed_status_check;
mod odd_messages;
mod pod_budget_holds_drain;
mod rebalance_notice;
mod scheduled_change;
mod spot_warning;
mod stop_and_terminate;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[
    failed_status_check::SCENARIO,
    odd_messages::SCENARIO,
    pod_budget_holds_drain::SCENARIO,
    rebalance_notice::SCENARIO,
    scheduled_change::SCENARIO,
    spot_warning::SCENARIO,
    stop_and_terminate::SCENARIO,
];

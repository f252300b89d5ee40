//! Notices from EC2 reach the controller through its queue.

mod odd_messages;
mod rebalance_notice;
mod scheduled_change;
mod spot_warning;
mod stop_and_terminate;

pub const SCENARIOS: &[plumbline_world::Scenario] = &[odd_messages::SCENARIO,rebalance_notice::SCENARIO,scheduled_change::SCENARIO,spot_warning::SCENARIO,stop_and_terminate::SCENARIO,];

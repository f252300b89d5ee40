//! Notices from EC2 reach the controller through its queue.

mod failed_status_check;
mod odd_messages;
mod pod_budget_holds_drain;
mod rebalance_notice;
mod scheduled_change;
mod spot_warning;
mod stop_and_terminate;

//! Unhealthy nodes are replaced.

mod agent_conditions;
mod not_ready;
mod too_many_unhealthy;

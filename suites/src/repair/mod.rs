//! Unhealthy nodes are replaced.

mod agent_conditions;
mod not_ready;
mod tolerations;
mod too_many_unhealthy;
mod unreachable;

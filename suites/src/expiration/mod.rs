//! Nodes go when they reach their age.

mod honours_pod_budget;
mod ignores_budget;

//! Something else in the cluster works against the autoscaler.

mod hostile_taints;

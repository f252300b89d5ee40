//! Pending pods get a node.

mod eight_pods_three_nodes;
mod full_timeout;
mod never_joins;
mod one_node;
mod slow_boot;
mod spot_and_arm64;

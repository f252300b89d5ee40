//! The controller's pods: what they run, how a scenario changes them, and what they log.

mod container;
mod cursor;
mod deployed;
mod deployment;
mod follower;
mod pods;
mod reader;
mod scoped_log;
#[cfg(test)]
mod tests;

pub use container::ControllerContainer;
pub use deployed::Deployed;
pub use deployment::ControllerDeployment;
pub use follower::PodFollower;
pub use pods::{ControllerPods, container_of, status_of};
pub use scoped_log::LogFilter;

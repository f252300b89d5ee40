//! Follows the controller's pods into a history, across restarts and changes of leader.

mod cursor;
mod deployed;
mod follower;
mod pods;
mod reader;
mod scoped_log;
#[cfg(test)]
mod tests;

pub use deployed::Deployed;
pub use follower::PodFollower;
pub use pods::{ControllerPods, container_of, status_of};

//! Follows the controller's pods into a history, across restarts and changes of leader.

mod cursor;
mod following;
mod pods;
mod reader;
#[cfg(test)]
mod tests;
mod transcript;

pub(crate) use following::Following;
pub use pods::ControllerPods;

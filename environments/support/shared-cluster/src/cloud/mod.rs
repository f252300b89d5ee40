//! How a scenario sees and disturbs a real cloud. `eks` and `local-eks` share it, so that one tests
//! the other.

mod boots;
mod conditions;
mod instances;
mod polled;

pub use conditions::report_condition;
pub use instances::{ListInstances, PollError, PolledInstances};
pub use polled::PolledCloud;

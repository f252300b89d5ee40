//! Searches for bugs that no scenario was written for, by upsetting the controller at each of its steps.

mod journal;
mod moves;
mod plan;
mod random;
mod search;
mod shrink;
mod step;
mod upset;

pub use journal::Discovery;
pub use plan::Plan;
pub use search::{Search, Strategy, Tally};
pub use upset::Upset;

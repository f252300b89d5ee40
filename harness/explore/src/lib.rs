//! Searches for bugs that no scenario covers, by injecting a fault at each controller write.

mod actions;
mod checkpoint;
mod deprecated;
mod every_step;
mod fault;
mod files;
mod partition;
mod plan;
mod random;
mod search;
mod shrink;
mod step;

pub use checkpoint::FailingPlan;
pub use deprecated::*;
pub use fault::FaultKind;
#[doc(hidden)]
pub use files::PlanFile;
pub use partition::Partition;
pub use plan::Plan;
pub use search::{Search, SearchSummary, Strategy};

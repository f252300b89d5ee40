//! Joins an environment to scenarios, records them and hands over to the judges.

mod deprecated;
mod filter;
mod monitors;
mod panics;
mod run;
mod runnable;
mod scenario_run;
mod signals;
mod watch;

pub use deprecated::*;
pub use filter::ScenarioFilter;
pub use panics::catch_panic;
pub use run::{Listener, Run, RunEvent};
pub use runnable::Runnable;
pub use signals::interrupt_on_signal;
#[doc(hidden)]
pub use {
    monitors::record_stalls,
    watch::{Watched, record_cluster, record_other_namespaces},
};

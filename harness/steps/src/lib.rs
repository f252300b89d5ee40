//! Scenarios as data: a user's own manifests, and the steps to take with them.
//!
//! `format` is what a scenario file says, and `manifests` reads the objects that it names. `mirror`
//! works out the cloud and the nodes that those objects speak of. `play` takes the steps.
//! Everything here is for Plumbline's own crates.
#![doc(hidden)]

mod format;
pub mod manifests;
mod mirror;
pub mod obstacles;
mod play;
mod script;

pub use format::{FORMAT_VERSION, ScenarioFile, Step};
pub use mirror::{Assumptions, Mirror};
pub use play::{
    Observation, Observations, Refusal, TRIAL_LABEL, Trial, unplaced_pods, workload_of,
};
pub use script::Script;

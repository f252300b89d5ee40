//! Karpenter's lifecycle promises as pure folds over a history.
//!
//! [`judge`] folds the records once into a timeline for each node, and the invariants then read
//! those timelines. Nothing here does I/O or reads a clock.

mod advice;
#[doc(hidden)]
pub mod analysis;
mod catalog;
mod describe;
mod findings;
mod judge;
mod known_bugs;
mod prelude;
mod time;
mod timers;
mod verdict;
mod watch;

mod collection;
mod controller;
mod disruption;
mod finalizers;
mod interruption;
mod join;
mod provisioning;
mod replacement;
mod termination;

pub use catalog::all;
pub use collection::*;
pub use controller::*;
pub use describe::describe;
pub use disruption::*;
pub use finalizers::*;
pub use interruption::*;
pub use join::*;
pub use judge::judge;
pub use known_bugs::UpstreamBug;
pub use provisioning::*;
pub use replacement::*;
pub use termination::*;
pub use time::SKEW;
pub use verdict::*;
#[doc(hidden)]
pub use watch::WatchJudge;

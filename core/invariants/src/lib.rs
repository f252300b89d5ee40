//! Karpenter's lifecycle promises as pure folds over a history.
//!
//! [`judge`] folds the records once into a timeline for each node, and the invariants then read
//! those timelines. Nothing here does I/O or reads a clock.

mod case;
mod catalog;
mod check;
mod describe;
mod finding;
mod judge;
mod known_bugs;
mod notes;
mod prelude;
mod time;
mod timers;

mod collection;
mod controller;
mod disruption;
mod finalizers;
mod interruption;
mod join;
mod replacement;
mod termination;

pub use catalog::*;
pub use describe::describe;
pub use finding::*;
pub use judge::judge;
pub use time::SKEW;

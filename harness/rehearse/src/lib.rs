//! Rehearses an upgrade or a change on a user's own configuration.
//!
//! `preparation` turns the input into the steps of a scenario file. Once they are taken, `effects`
//! reads the history, and `result` tells what the change did from what was so before.
//! Everything here is for Plumbline's own crates.
#![doc(hidden)]

mod consolidation;
mod effects;
mod metrics;
mod policy;
mod preparation;
mod result;
mod values;

pub use preparation::{Prepared, Request, Upgrade};

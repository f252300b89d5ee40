//! The fake AWS as a client on loopback sees it.

mod client;
mod discovery;
mod faults;
mod fleets;
mod instances;
mod joining;
mod launch;
mod listener;
mod profiles;
mod queue;

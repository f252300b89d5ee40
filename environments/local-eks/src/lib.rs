//! `local`, made as slow and as awkward as EKS, so that the nightly's scenarios can be tried without it.
//!
//! Its capabilities, deadlines, pools, poller and boot faults are not copies of those of `eks`, but
//! the same code.

mod daemons;
mod environment;
mod manifests;
mod meter;
mod rbac;
mod records;
mod sandbox;
mod settings;

pub use environment::LocalEks;
pub use settings::Settings;

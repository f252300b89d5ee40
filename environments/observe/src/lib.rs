//! Collects the evidence of a running cluster, or watches it. Every request is a `GET`.
//!
//! This is what `plumbline collect` and `plumbline watch` run, and has no other users.
#![doc(hidden)]

mod anonymize;
mod clock;
mod cluster;
mod collect;
mod kinds;
mod watch;

pub use anonymize::Anonymizer;
pub use clock::cluster_time;
pub use cluster::{Cluster, Target};
pub use collect::Collect;
pub use watch::{Watch, WatchEvent};

//! Pulls a released Karpenter from its OCI registry, as a folder that can be run from.

mod artifact;
mod cache;
mod chart;
mod deprecated;
mod image;
mod registry;
mod session;

pub use cache::ReleaseCache;
pub use deprecated::*;
pub use registry::Registry;

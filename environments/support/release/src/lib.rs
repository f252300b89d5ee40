//! Pulls a released Karpenter from its OCI registry, as a folder that can be run from.

mod cache;
mod chart;
mod deprecated;
mod image;
mod registry;

pub use cache::ReleaseCache;
pub use deprecated::*;
pub use registry::Registry;

//! Pulls a released Karpenter from its OCI registry, as a folder that can be run from.

mod chart;
mod image;
mod registry;
mod shelf;

pub use registry::Registry;
pub use shelf::Shelf;

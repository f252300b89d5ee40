//! The controller and its CRDs are replaced under running nodes.

mod during_replacement;
mod live_fleet;

//! A client for the few AWS calls that this autoscaler makes. It names its credential scope, by
//! which a fake routes, but computes no signature: real AWS would refuse it.

mod catalog;
mod class;
mod client;
mod fleet;
mod form;
mod instances;
mod queue;

pub use catalog::EksCluster;
pub use client::Aws;
pub use fleet::{Fleet, LaunchTemplate, Launched};
pub use instances::Instance;
pub use queue::Message;

//! The kind environment, with a fake cloud and fake kubelets.

mod access;
mod environment;
mod in_cluster;
mod options;
mod ownership;
mod program;
mod route;
mod target;
mod workloads;

pub use environment::Kind;
pub use options::{Deployment, Options, Settings};

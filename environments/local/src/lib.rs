//! The local environment: a real control plane, a fake cloud and fake kubelets.
//!
//! [`Local`] gives each scenario a control plane and puts a [`Rig`] on it. A rig, built from a
//! [`Kit`], is everything else, and works on any cluster.

mod controller;
mod environment;
mod kit;
mod options;
mod parallelism;
mod program;
mod release;
mod rig;
mod version_probe;

pub use environment::Local;
pub use kit::Kit;
pub use options::{AutoscalerChoice, Options, Provider};
pub use program::run_if_helper;
pub use release::Release;
pub use rig::{Cluster, Rig};

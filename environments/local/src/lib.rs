//! The local environment: a real control plane, a fake cloud and fake kubelets.
//!
//! [`Local`] gives each scenario a control plane and puts a [`Rig`] on it. A rig is a controller and
//! its [`Fakes`], and works on any cluster.

mod as_process;
mod controller;
mod environment;
mod fakes;
mod kit;
mod options;
mod parallelism;
mod program;
mod release;
mod rig;
mod version_probe;

pub use as_process::{Cluster, start_as_process};
pub use environment::Local;
pub use fakes::Fakes;
pub use kit::Kit;
pub use options::{AutoscalerChoice, Options, Provider};
pub use program::run_if_helper;
pub use release::Release;
pub use rig::{Deployed, Rig, Venue};

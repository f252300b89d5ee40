//! The local environment: a real control plane, a fake cloud and fake kubelets.
//!
//! [`Local`] gives each scenario a control plane and puts a [`FakeSandbox`] on it. That is a
//! controller and its [`Fakes`], and works on any cluster.

mod as_process;
mod controller;
mod deprecated;
mod environment;
mod fakes;
mod loaded_options;
mod options;
mod parallelism;
mod planes;
mod program;
mod release;
mod sandbox;
mod simulation;
mod version_probe;

pub use as_process::{Cluster, start_as_process};
pub use deprecated::*;
pub use environment::Local;
pub use fakes::Fakes;
pub use loaded_options::LoadedOptions;
pub use options::{AutoscalerChoice, Options, Provider};
pub use program::run_if_helper;
pub use release::Release;
pub use sandbox::{FakeSandbox, RunningController, TargetCluster};
pub use simulation::NextStart;
#[doc(hidden)]
pub use {
    as_process::start_as_process_with,
    planes::{OwnPlane, Planes},
};

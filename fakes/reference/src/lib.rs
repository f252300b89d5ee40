//! A small autoscaler with seeded defects, for Plumbline's self-test.
//!
//! Modules depend one way: `controllers` on `autoscaler` and `scheduling`, `autoscaler` on the
//! clients `aws` and `cluster`, and all of them on `model`.

mod autoscaler;
mod aws;
mod cluster;
mod controllers;
mod defect;
mod log;
mod model;
mod mutex;
mod scheduling;
mod settings;

use std::process::ExitCode;

use anyhow::Result;

pub use defect::{DEFECT_VARIABLE, DEFECTS, Defect};

/// The definitions of NodePool, NodeClaim and EC2NodeClass, as YAML.
pub const CRDS: &[&str] = &[
    include_str!("../crds/nodepools.yaml"),
    include_str!("../crds/nodeclaims.yaml"),
    include_str!("../crds/ec2nodeclasses.yaml"),
];

/// Runs the autoscaler until it is killed. It makes its own runtime, so call it outside any.
pub fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            log::Log::of("operator").error("failed to run", &error);
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let settings = settings::Settings::read(|name| std::env::var(name).ok())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        controllers::run(autoscaler::Autoscaler::connect(settings).await?).await
    })
}

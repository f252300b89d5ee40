//! The EKS environment: one CloudFormation stack for each run, and Karpenter from Helm.
//!
//! `environment` orders the phases, `stack` builds the cluster, and `sandbox` serves a scenario.
//! `inventory` finds what a run owns, which `teardown` and `sweep` remove.

mod access;
mod account;
mod cluster;
mod cost;
mod ec2;
mod environment;
mod error;
mod inventory;
#[cfg(test)]
mod moto;
mod preflight;
mod run;
mod sandbox;
mod sqs;
mod stack;
mod state;
mod sweep;
mod teardown;
mod token;

pub use account::sdk_config;
pub use environment::Eks;
pub use run::{NotARunId, RunId};
pub use sweep::Sweep;

//! A small autoscaler with seeded defects, for Plumbline's self-test.

mod defect;

use std::process::ExitCode;

pub use defect::{DEFECT_VARIABLE, DEFECTS, Defect};

/// The definitions of NodePool, NodeClaim and EC2NodeClass, as YAML.
pub const CRDS: &[&str] = &[
    include_str!("../crds/nodepools.yaml"),
    include_str!("../crds/nodeclaims.yaml"),
    include_str!("../crds/ec2nodeclasses.yaml"),
];

/// Runs the autoscaler on a runtime of its own, so call it outside any.
pub fn main() -> ExitCode {
    eprintln!("the reference autoscaler has no controllers yet");
    ExitCode::FAILURE
}

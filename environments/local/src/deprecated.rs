//! Earlier names of public items.

#[deprecated(note = "renamed to `RunningController`")]
pub use crate::RunningController as Deployed;
#[deprecated(note = "renamed to `TargetCluster`")]
pub use crate::TargetCluster as Venue;
#[deprecated(note = "renamed to `LoadedOptions`")]
pub type Kit = crate::LoadedOptions;
#[deprecated(note = "renamed to `FakeSandbox`")]
pub type Rig = crate::FakeSandbox;

//! Plumbline's scenarios: one folder a suite, one file a behaviour.

mod api_faults;
mod arrange;
mod budgets;
mod catalogue;
mod chaos;
mod claims;
mod cloud_faults;
mod collection;
mod consolidation;
mod controller;
mod diagnosis;
mod drift;
mod expiration;
mod finalizers;
mod images;
mod interruption;
mod join;
mod known_issues;
mod placement;
mod prelude;
mod provisioning;
mod repair;
mod replacement;
mod scale;
mod static_pools;
mod storage;
mod termination;
mod upgrade;
mod usage;

pub use catalogue::catalogue;
#[doc(hidden)]
pub use known_issues::KNOWN_ISSUES_RELEASE;
#[doc(hidden)]
pub use usage::{Partition, usage};

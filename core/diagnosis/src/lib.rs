//! Says why an instance does not join its cluster.
//!
//! A [`FactCollector`] gathers [`Facts`] from a [`Cloud`] and from [`Kubernetes`], changing nothing.
//! [`rank`] is a pure function from those facts to a [`Diagnosis`].

mod cause;
mod checks;
pub mod cloud;
mod connection;
mod deprecated;
mod diagnosis;
mod fact;
pub mod facts;
mod gather;
pub mod kubernetes;
mod text;
mod user_data;

pub use cause::Cause;
pub use checks::rank;
pub use cloud::Cloud;
pub use connection::Connection;
pub use deprecated::*;
pub use diagnosis::{Confidence, Diagnosis, Finding, Subject, Unchecked};
pub use fact::{Fact, Gap};
pub use facts::Facts;
pub use gather::{FactCollector, cluster_at};
pub use kubernetes::Kubernetes;
pub use user_data::{Bootstrap, Format, KubeletConfig, UserData};

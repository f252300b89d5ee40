//! Says why an instance does not join its cluster.
//!
//! An [`Examiner`] gathers [`Facts`] from a [`Cloud`] and from [`Kubernetes`], changing nothing.
//! [`rank`] is a pure function from those facts to a [`Diagnosis`].

mod cause;
mod checks;
pub mod cloud;
mod connection;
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
pub use diagnosis::{Confidence, Diagnosis, Finding, Subject, Unchecked};
pub use fact::{Fact, Gap};
pub use facts::Facts;
pub use gather::{Examiner, cluster_at};
pub use kubernetes::Kubernetes;
pub use user_data::{Format, UserData};

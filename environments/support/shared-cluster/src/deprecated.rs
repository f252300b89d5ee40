//! Earlier names of public items.

use anyhow::Result;
use plumbline_world::SandboxRequest;

use crate::ClusterLease;

#[deprecated(note = "renamed to `Persistent`")]
pub use crate::Persistent as Lasting;
#[deprecated(note = "renamed to `ClusterLease`")]
pub type Turn = ClusterLease;

#[deprecated(note = "renamed to `with_timeout`")]
pub async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    crate::with_timeout(request).await
}

impl crate::SharedCluster {
    #[deprecated(note = "renamed to `lease`")]
    pub async fn take_turn(&self, request: &SandboxRequest) -> Result<ClusterLease> {
        self.lease(request).await
    }

    #[deprecated(note = "renamed to `simulated_lease`")]
    pub async fn take_simulated_turn(&self, request: &SandboxRequest) -> Result<ClusterLease> {
        self.simulated_lease(request).await
    }
}

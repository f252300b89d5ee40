use anyhow::{Error, Result};
use async_trait::async_trait;
use plumbline_local::TargetCluster;
use plumbline_shared_cluster::ClusterLease;
use plumbline_world::Sandbox;

/// A scenario's lease on the kind cluster.
pub struct KindCluster(pub ClusterLease);

#[async_trait]
impl TargetCluster for KindCluster {
    async fn broken(&self) -> Error {
        self.0.broken().await
    }

    async fn last_records(&self) {
        self.0.last_records().await;
    }

    async fn keep_evidence(&self) -> Result<()> {
        self.0.keep_evidence().await
    }

    async fn close(&self) -> Result<()> {
        self.0.close().await
    }
}

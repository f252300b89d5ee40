use anyhow::{Error, Result};
use async_trait::async_trait;
use plumbline_local::Venue;
use plumbline_shared_cluster::Turn;
use plumbline_world::Stage;

/// A scenario's turn on the kind cluster.
pub struct OnKind(pub Turn);

#[async_trait]
impl Venue for OnKind {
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

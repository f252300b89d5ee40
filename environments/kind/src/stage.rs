use anyhow::{Error, Result};
use async_trait::async_trait;
use plumbline_history::{Action, FaultId, Injection};
use plumbline_shared_cluster::Turn;
use plumbline_world::{Examiner, Scope, Stage};

/// A turn on the cluster, and the controller and fakes that run during it.
pub struct KindStage {
    pub turn: Turn,
    pub rig: Box<dyn Stage>,
}

#[async_trait]
impl Stage for KindStage {
    fn client(&self) -> kube::Client {
        self.rig.client()
    }

    fn scope(&self) -> &Scope {
        self.rig.scope()
    }

    async fn inject(&self, id: FaultId, injection: Injection) -> Result<()> {
        self.rig.inject(id, injection).await
    }

    async fn heal(&self, id: FaultId) -> Result<()> {
        self.rig.heal(id).await
    }

    async fn perform(&self, action: Action) -> Result<()> {
        self.rig.perform(action).await
    }

    async fn broken(&self) -> Error {
        tokio::select! {
            failure = self.turn.broken() => failure,
            failure = self.rig.broken() => failure,
        }
    }

    fn examiner(&self) -> Option<Examiner> {
        self.rig.examiner()
    }

    async fn last_records(&self) {
        tokio::join!(self.rig.last_records(), self.turn.last_records());
    }

    async fn keep_evidence(&self) -> Result<()> {
        self.rig.keep_evidence().await.and(self.turn.keep_evidence().await)
    }

    /// The controller goes first, so that it puts back no finalizer.
    async fn close(&self) -> Result<()> {
        self.rig.close().await.and(self.turn.close().await)
    }
}

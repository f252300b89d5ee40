use anyhow::{Result, anyhow, bail};
use async_trait::async_trait;
use plumbline_history::{Action, FaultId, Injection};
use plumbline_world::{Scope, Stage};

use crate::{SharedCluster, controller::Following, leftovers::Finalizers, lock::Lock};

/// One scenario's time alone on a shared cluster. It is a stage with no faults and no actions.
pub struct Turn {
    pub(crate) cluster: SharedCluster,
    pub(crate) scope: Scope,
    pub(crate) finalizers: Finalizers,
    pub(crate) lock: Lock,
    pub(crate) following: Option<Following>,
}

impl Turn {
    /// Removes the scenario's objects. The turn goes on until [`Stage::close`].
    pub async fn clear(&self) -> Result<()> {
        self.cluster.clear(Some(&self.scope.name), self.finalizers).await
    }
}

#[async_trait]
impl Stage for Turn {
    fn client(&self) -> kube::Client {
        self.cluster.client.clone()
    }

    fn scope(&self) -> &Scope {
        &self.scope
    }

    async fn inject(&self, _: FaultId, injection: Injection) -> Result<()> {
        bail!("this environment cannot inject {:?}", injection.fault)
    }

    async fn heal(&self, id: FaultId) -> Result<()> {
        bail!("fault {} was never injected", id.0)
    }

    async fn perform(&self, action: Action) -> Result<()> {
        bail!("this environment cannot perform {action:?}")
    }

    async fn broken(&self) -> anyhow::Error {
        self.lock.lost().await;
        anyhow!(
            "the scenario lost its turn on the cluster: its Lease could not be renewed, or \
             somebody else took it"
        )
    }

    async fn last_records(&self) {
        if let Some(following) = &self.following {
            following.finish().await;
        }
    }

    /// The controller's log is written as it comes.
    async fn keep_evidence(&self) -> Result<()> {
        self.following.as_ref().map_or(Ok(()), Following::check_file)
    }

    async fn close(&self) -> Result<()> {
        let cleared = self.clear().await;
        cleared.and(self.lock.release().await)
    }
}

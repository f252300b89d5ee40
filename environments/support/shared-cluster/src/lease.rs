use anyhow::{Result, anyhow, bail};
use async_trait::async_trait;
use plumbline_history::{Action, FaultId, Injection};
use plumbline_world::{Sandbox, Scope};

use crate::{
    SharedCluster, cloud::report_condition, controller::PodFollower, leftovers::Finalizers,
    lock::Lock,
};

/// One scenario's exclusive use of a shared cluster. It is a sandbox with no faults, that can only
/// report a condition.
pub struct ClusterLease {
    pub(crate) cluster: SharedCluster,
    pub(crate) scope: Scope,
    pub(crate) finalizers: Finalizers,
    pub(crate) lock: Lock,
    pub(crate) follower: Option<PodFollower>,
}

impl ClusterLease {
    /// Removes the scenario's objects. The Lease is held until [`Sandbox::close`].
    pub async fn clear(&self) -> Result<()> {
        self.cluster.clear(Some(&self.scope.name), self.finalizers).await
    }
}

#[async_trait]
impl Sandbox for ClusterLease {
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
        let Action::ReportCondition { node, condition, status, age } = action else {
            bail!("this environment cannot perform {action:?}")
        };
        report_condition(self.client(), &node, (&condition, status), age).await
    }

    async fn broken(&self) -> anyhow::Error {
        self.lock.lost().await;
        anyhow!("the scenario lost the cluster's Lease: it could not be renewed, or was taken")
    }

    async fn last_records(&self) {
        if let Some(follower) = &self.follower {
            follower.finish().await;
        }
    }

    /// The controller's log is written as it comes.
    async fn keep_evidence(&self) -> Result<()> {
        self.follower.as_ref().map_or(Ok(()), PodFollower::check_file)
    }

    async fn close(&self) -> Result<()> {
        let cleared = self.clear().await;
        cleared.and(self.lock.release().await)
    }
}

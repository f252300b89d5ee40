use std::time::Duration;

use anyhow::{Context, Result};
use futures::TryFutureExt;
use k8s_openapi::api::core::v1::Namespace;
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use plumbline_history::{Event, Script, keys};
use plumbline_world::{SandboxRequest, Scope};
use serde_json::Value;

use crate::{
    ClusterLease, ControllerPods,
    connect::with_timeout,
    controller::PodFollower,
    leftovers::{Finalizers, Leftovers, SCOPE_PREFIX},
    lock::{Contention, Lock},
};

/// A cluster that runs one scenario at a time.
#[derive(Clone)]
pub struct SharedCluster {
    pub client: Client,
    /// See [`Scope`] for this field and the next two.
    pub node_class: Value,
    pub node_pool: Option<Value>,
    pub cpu_limit: Option<u32>,
    /// Absent when the controller does not run in the cluster.
    pub controller: Option<ControllerPods>,
    /// How long the removal of a scenario's objects may take.
    pub deletion: Duration,
}

impl SharedCluster {
    /// Waits until no other scenario runs, and removes what a killed one left.
    pub async fn lease(&self, request: &SandboxRequest) -> Result<ClusterLease> {
        self.lease_after(request, async { Ok(()) }).await
    }

    /// The same, with something to do under the Lease before the controller's log is followed.
    #[doc(hidden)]
    pub async fn lease_after(
        &self,
        request: &SandboxRequest,
        first: impl Future<Output = Result<()>>,
    ) -> Result<ClusterLease> {
        self.lease_clearing(request, Finalizers::Ours, first).await
    }

    /// The same where the cloud and the controller end with each lease, so that nobody is left to
    /// remove a finalizer, and none stands for anything real.
    pub async fn simulated_lease(&self, request: &SandboxRequest) -> Result<ClusterLease> {
        self.lease_clearing(request, Finalizers::All, async { Ok(()) }).await
    }

    /// Waits for the Lease, and removes the objects of every scope.
    pub async fn clear_all(&self) -> Result<()> {
        self.lock_and_clear(Contention::Wait(&|_| ())).await
    }

    /// The same, but it leaves the work to another process that holds the Lease.
    pub async fn clear_abandoned(&self) -> Result<()> {
        self.lock_and_clear(Contention::Skip).await
    }

    async fn lock_and_clear(&self, contention: Contention<'_>) -> Result<()> {
        let lock = Lock::take(self.client.clone(), &new_scope_name(), contention).await?;
        let Some(lock) = lock else { return Ok(()) };
        let cleared = self.clear(None, Finalizers::Ours).await;
        cleared.and(lock.release().await)
    }

    async fn lease_clearing(
        &self,
        request: &SandboxRequest,
        finalizers: Finalizers,
        first: impl Future<Output = Result<()>>,
    ) -> Result<ClusterLease> {
        let scope = self.scope(new_scope_name());
        let waiting_for = |holder: &str| {
            let step = format!("wait for {holder} to finish with the cluster");
            request.recorder.record(Event::Script(Script::Step(step)));
        };
        let lock = Lock::take(self.client.clone(), &scope.name, Contention::Wait(&waiting_for));
        let lock = lock.await?.context("another process holds the Lease")?;
        match first.and_then(|()| self.prepare(&scope.name, request, finalizers)).await {
            Ok(follower) => {
                Ok(ClusterLease { cluster: self.clone(), scope, finalizers, lock, follower })
            }
            Err(error) => {
                // An unreleased lock lapses by itself, and the first error says more.
                let _ = lock.release().await;
                Err(error)
            }
        }
    }

    async fn prepare(
        &self,
        scope: &str,
        request: &SandboxRequest,
        finalizers: Finalizers,
    ) -> Result<Option<PodFollower>> {
        self.clear(None, finalizers).await.context("an earlier scenario left objects behind")?;
        let follower = match &self.controller {
            Some(pods) => Some(PodFollower::start(&self.client, pods, scope, request).await?),
            None => None,
        };
        self.create_namespace(scope).await?;
        Ok(follower)
    }

    pub(crate) async fn clear(&self, scope: Option<&str>, finalizers: Finalizers) -> Result<()> {
        let Self { client, node_class, .. } = self;
        Leftovers { client, node_class, scope, finalizers }.clear(self.deletion).await
    }

    async fn create_namespace(&self, scope: &str) -> Result<()> {
        let labels = Some([(keys::SCOPE.to_owned(), scope.to_owned())].into());
        let metadata = ObjectMeta { name: Some(scope.into()), labels, ..ObjectMeta::default() };
        let namespace = Namespace { metadata, ..Namespace::default() };
        let namespaces = Api::all(self.client.clone());
        let created = with_timeout(namespaces.create(&PostParams::default(), &namespace)).await;
        created.map(drop).with_context(|| format!("cannot create the namespace {scope}"))
    }

    fn scope(&self, name: String) -> Scope {
        let mut node_class = self.node_class.clone();
        if node_class["kind"] == "EC2NodeClass" {
            node_class["spec"]["tags"][keys::SCOPE] = name.clone().into();
        }
        let (node_pool, cpu_limit) = (self.node_pool.clone(), self.cpu_limit);
        Scope { name, shared: true, node_class, node_pool, cpu_limit }
    }
}

fn new_scope_name() -> String {
    format!("{SCOPE_PREFIX}{:08x}", fastrand::u32(..))
}

//! Kubelets for the instances of the fake AWS, and the cloud controller that removes their Nodes.

mod adoption;
mod conditions;
mod host;
mod kubelet;
mod lease;
mod node;
mod pod;
mod resources;
mod retry;
mod volumes;
mod watches;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result};
use futures::{StreamExt, stream::BoxStream};
use jiff::{SignedDuration, Timestamp};
use plumbline_fake_aws::{FakeAws, Machine};
use plumbline_history::Status;
use tokio_util::sync::{CancellationToken, DropGuard};

use host::Host;
#[doc(hidden)]
pub use volumes::run_volume_driver;
use watches::UnknownNodes;

/// Plays the kubelet of every instance that the fake AWS launches, until it is dropped.
pub struct Kubelets {
    shared: Arc<Shared>,
    _stop: DropGuard,
}

impl Kubelets {
    /// Must be called within a Tokio runtime.
    pub fn start(client: kube::Client, aws: FakeAws) -> Self {
        let machines = aws.machines();
        Self::start_for(client, aws, machines)
    }

    /// Like [`Self::start`], for these machines only.
    pub fn start_for(
        client: kube::Client,
        aws: FakeAws,
        machines: BoxStream<'static, Machine>,
    ) -> Self {
        let kubelets = Self::watch(client, UnknownNodes::Ignore);
        kubelets.shared.spawn(boot_machines(kubelets.shared.clone(), aws, machines));
        kubelets
    }

    /// Plays the kubelet of every Node in the cluster, for a provider that creates Nodes by itself.
    pub fn adopt_every_node(client: kube::Client) -> Self {
        Self::watch(client, UnknownNodes::Adopt)
    }

    fn watch(client: kube::Client, unknown_nodes: UnknownNodes) -> Self {
        let stop = CancellationToken::new();
        let shared = Arc::new(Shared { client, hosts: Mutex::default(), stop: stop.clone() });
        shared.spawn(watches::follow_nodes(shared.clone(), unknown_nodes));
        shared.spawn(watches::follow_pods(shared.clone()));
        Self { shared, _stop: stop.drop_guard() }
    }

    /// The Node's kubelet reports this condition from now on, as having changed `age` ago.
    pub fn report_condition(
        &self,
        node: &str,
        condition: &str,
        status: Status,
        age: SignedDuration,
    ) -> Result<()> {
        let host = self.shared.host(node).filter(|host| !host.stopped.is_cancelled());
        let host = host.with_context(|| format!("no fake kubelet runs on Node {node}"))?;
        let since = Timestamp::now().checked_sub(age).context("the age is out of range")?;
        host.conditions.send_modify(|conditions| conditions.force(condition, status, since));
        Ok(())
    }
}

/// What all kubelets share.
struct Shared {
    client: kube::Client,
    /// By Node name. Nodes that are not here, and their pods, are never touched.
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    stop: CancellationToken,
}

impl Shared {
    fn hosts(&self) -> MutexGuard<'_, HashMap<String, Arc<Host>>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn host(&self, node: &str) -> Option<Arc<Host>> {
        self.hosts().get(node).cloned()
    }

    fn add(&self, host: Host) -> Arc<Host> {
        let host = Arc::new(host);
        self.hosts().insert(host.node_name.clone(), host.clone());
        host
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(task));
    }
}

async fn boot_machines(
    shared: Arc<Shared>,
    aws: FakeAws,
    mut machines: BoxStream<'static, Machine>,
) {
    while let Some(machine) = machines.next().await {
        shared.spawn(kubelet::run(shared.clone(), aws.clone(), machine));
    }
}

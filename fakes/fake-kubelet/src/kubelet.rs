//! The life of one machine, from its launch until its Node is gone.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use futures::FutureExt;
use k8s_openapi::{api::core::v1::Node, apimachinery::pkg::apis::meta::v1::OwnerReference};
use kube::{
    Api, Resource,
    api::{DeleteParams, PostParams},
};
use plumbline_diagnosis::KubeletConfig;
use plumbline_fake_aws::{FakeAws, Machine};
use plumbline_fault_board::TriggeredFault;
use plumbline_history::{Boot, InstanceState, keys};
use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    Shared,
    host::Host,
    node,
    retry::{is_conflict, until_answered},
};

/// The share of a boot that has passed when its Node registers. The network plugin takes the rest.
const REGISTERS_AT: f64 = 0.7;

pub async fn run(shared: Arc<Shared>, aws: FakeAws, machine: Machine) {
    let mut state = machine.state.clone();
    let host = shared.add(Host {
        instance: Some((aws.clone(), machine.id.clone())),
        ..Host::new(machine.private_dns_name.clone(), machine.private_ip, shared.stop.child_token())
    });
    let nodes = Api::all(shared.client.clone());
    let (launched, ready_time) = (Instant::now(), aws.settings().draw_ready_time());
    let kubelet =
        Kubelet { shared: &shared, aws, machine, host: &host, nodes, launched, ready_time };

    let left_pending = state.wait_for(|state| *state != InstanceState::Pending).await;
    if left_pending.is_ok_and(|state| *state == InstanceState::Running) {
        tokio::select! {
            biased;
            _ = state.wait_for(|state| *state != InstanceState::Running) => {}
            () = kubelet.run() => {}
        }
        host.console("reboot: Power down");
    }
    host.stopped.cancel();

    if state.wait_for(|state| *state == InstanceState::Terminated).await.is_ok() {
        kubelet.remove_node_once_not_ready().await;
    }
    shared.hosts().remove(&host.node_name);
}

struct Kubelet<'a> {
    shared: &'a Shared,
    aws: FakeAws,
    machine: Machine,
    host: &'a Host,
    nodes: Api<Node>,
    launched: Instant,
    ready_time: Duration,
}

impl Kubelet<'_> {
    /// Never returns, since an instance runs on whatever becomes of its kubelet.
    async fn run(&self) {
        self.host.console(&format!("Booting {}", self.machine.image_name));
        if let Err(error) = self.join().await {
            self.host.console(&format!("{error:#}"));
        }
        std::future::pending().await
    }

    async fn join(&self) -> Result<()> {
        let config = self.boot().await?;
        let node = self.register(&config).await?;
        let turn_ready = self.turn_ready().then(|()| std::future::pending());
        tokio::select! {
            () = self.host.maintain_node(&self.shared.client, &node) => {}
            () = turn_ready => {}
        }
        // A real kubelet registers only once, too.
        bail!("kubelet: node {:?} not found", self.host.node_name)
    }

    fn boot_fault(&self) -> Option<&TriggeredFault<Boot>> {
        self.machine.boot.as_ref()
    }

    async fn boot(&self) -> Result<KubeletConfig> {
        let mut config = KubeletConfig::read(&self.machine.user_data)?;
        // As systemd would, for user data that gives the unit a condition which never holds.
        if self.machine.user_data.contains("ConditionPathExists=/plumbline-never-joins") {
            bail!("kubelet.service: skipped because of an unmet condition check");
        }
        sleep_until(self.launched + self.ready_time.mul_f64(REGISTERS_AT)).await;
        match self.boot_fault().map(|fault| fault.effect) {
            Some(Boot::NeverJoins) => bail!("kubelet.service: not started (injected fault)"),
            Some(Boot::Delayed(delay)) => sleep(delay.try_into().unwrap_or_default()).await,
            Some(Boot::WithoutUnregisteredTaint) => {
                config.taints.retain(|taint| taint.key != keys::UNREGISTERED_TAINT);
            }
            Some(Boot::ReadyAfter(_) | Boot::NotReady | Boot::Dies) | None => {}
        }
        self.host.console("Started kubelet.service");
        Ok(config)
    }

    async fn register(&self, config: &KubeletConfig) -> Result<OwnerReference> {
        let version = &self.aws.settings().kubernetes_version;
        let node = node::describe(&self.machine, self.host, config, version)
            .context("kubelet: bad settings")?;
        let (name, params) = (&self.host.node_name, PostParams::default());
        let stored = match until_answered(|| self.nodes.create(&params, &node)).await {
            // An earlier attempt took effect, and its reply was lost.
            Err(error) if is_conflict(&error) => until_answered(|| self.nodes.get(name)).await,
            answer => answer,
        };
        let stored = stored.context("kubelet: unable to register the node")?;
        self.host.console(&format!("kubelet: registered node {name}"));
        stored.owner_ref(&()).context("kubelet: the node has no uid")
    }

    async fn turn_ready(&self) {
        sleep_until(self.launched + self.ready_time).await;
        if let Some(fault) = self.boot_fault() {
            match fault.effect {
                Boot::ReadyAfter(delay) => sleep(delay.try_into().unwrap_or_default()).await,
                Boot::NotReady => fault.healed().await,
                _ => {}
            }
        }
        self.host.conditions.send_modify(|conditions| conditions.finish_booting());
        self.host.console("kubelet: the container runtime and its network are ready");
    }

    /// The cloud controller manager's part. It does not look at a Node that is still Ready.
    async fn remove_node_once_not_ready(&self) {
        let (name, params) = (&self.host.node_name, DeleteParams::default());
        let _ = self.host.observed.subscribe().wait_for(|observed| !observed.is_ready()).await;
        let _ = until_answered(|| self.nodes.delete(name, &params)).await;
    }
}

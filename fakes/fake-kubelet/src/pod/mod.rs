//! The life of one pod on a fake kubelet.

mod status;

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Container, Pod};
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, Preconditions},
};
use plumbline_history::keys;
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use crate::{
    host::Host,
    retry::{is_not_found, until_answered},
};
use status::Exit;

/// The little that a kubelet needs to know of a pod.
#[derive(Clone, Debug)]
pub struct BoundPod {
    namespace: String,
    name: String,
    uid: String,
    containers: Vec<Image>,
    init_containers: Vec<Image>,
    host_network: bool,
    /// Its containers are ready, and its `Ready` condition is what its gates call for.
    is_reported: bool,
    /// Every condition that its readiness gates name is True.
    passes_gates: bool,
    finished: bool,
    /// The annotation [`keys::EXIT_SECONDS`].
    exit_seconds: Option<String>,
    /// Present once the pod is deleting.
    grace: Option<Duration>,
}

#[derive(Clone, Debug)]
struct Image {
    container: String,
    name: String,
    /// An init container that keeps running.
    sidecar: bool,
}

/// By reference: a vector that is mapped in place would keep the room of the far larger containers.
impl From<&Container> for Image {
    fn from(container: &Container) -> Self {
        Self {
            container: container.name.clone(),
            name: container.image.clone().unwrap_or_default(),
            sidecar: container.restart_policy.as_deref() == Some("Always"),
        }
    }
}

impl From<Pod> for BoundPod {
    fn from(pod: Pod) -> Self {
        let exit_seconds = pod.annotations().get(keys::EXIT_SECONDS).cloned();
        let (meta, spec) = (pod.metadata, pod.spec.unwrap_or_default());
        let status = pod.status.unwrap_or_default();
        let grace = meta.deletion_grace_period_seconds.unwrap_or(0).try_into().unwrap_or(0);
        let is_true = |kind: &str| {
            status.conditions.iter().flatten().any(|it| it.type_ == kind && it.status == "True")
        };
        let mut gates = spec.readiness_gates.iter().flatten();
        let passes_gates = gates.all(|gate| is_true(&gate.condition_type));
        Self {
            namespace: meta.namespace.unwrap_or_default(),
            name: meta.name.unwrap_or_default(),
            uid: meta.uid.unwrap_or_default(),
            containers: spec.containers.iter().map(Image::from).collect(),
            init_containers: spec.init_containers.iter().flatten().map(Image::from).collect(),
            host_network: spec.host_network == Some(true),
            is_reported: is_true("ContainersReady") && is_true("Ready") == passes_gates,
            passes_gates,
            finished: matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")),
            exit_seconds,
            grace: meta.deletion_timestamp.map(|_| Duration::from_secs(grace)),
        }
    }
}

/// Returns when the pod is gone, which closes `updates`.
pub async fn run(
    client: Client,
    host: Arc<Host>,
    address: Ipv4Addr,
    updates: watch::Receiver<BoundPod>,
) {
    let pods = Api::namespaced(client, &updates.borrow().namespace);
    Worker { pods, host, address, updates, started: None }.work().await;
}

struct Worker {
    pods: Api<Pod>,
    host: Arc<Host>,
    address: Ipv4Addr,
    updates: watch::Receiver<BoundPod>,
    started: Option<Timestamp>,
}

impl Worker {
    async fn work(mut self) -> Option<()> {
        let pod = self.keep_running().await?;
        if !pod.finished {
            let exit = match self.started {
                Some(_) => self.stop_containers(self.exit_time(&pod)).await?,
                None => Exit::Killed,
            };
            self.report(&pod, status::finished(&pod, self.started, exit)).await;
        }
        let only_this_pod = Preconditions { uid: Some(pod.uid), resource_version: None };
        let params = DeleteParams::default().grace_period(0).preconditions(only_this_pod);
        until_answered(|| self.pods.delete(&pod.name, &params)).await.ok().map(drop)
    }

    /// Makes the pod Ready whenever its Node is, until it is deleting.
    async fn keep_running(&mut self) -> Option<BoundPod> {
        let mut node = self.host.observed.subscribe();
        loop {
            let pod = self.updates.borrow_and_update().clone();
            if pod.grace.is_some() {
                return Some(pod);
            }
            let node_ready = node.borrow_and_update().is_ready();
            // A pod on the host's network needs no network plugin, so it does not wait for one.
            let may_start = node_ready || (pod.host_network && self.started.is_none());
            if may_start && !pod.is_reported && !pod.finished {
                let started = *self.started.get_or_insert_with(Timestamp::now);
                let host = self.host.address;
                let own = if pod.host_network { host } else { self.address };
                self.report(&pod, status::running(&pod, started, host, own)).await;
            }
            tokio::select! {
                open = self.updates.changed() => open.ok()?,
                _ = node.changed() => {}
            }
        }
    }

    /// Waits for the containers to exit or the grace period to end. A later deletion may shorten it.
    async fn stop_containers(&mut self, exit_time: Duration) -> Option<Exit> {
        let asked = Instant::now();
        let mut kill_time = Duration::MAX;
        loop {
            let grace = self.updates.borrow_and_update().grace.unwrap_or_default();
            kill_time = kill_time.min(asked.elapsed().saturating_add(grace));
            tokio::select! {
                () = sleep(exit_time.min(kill_time).saturating_sub(asked.elapsed())) => break,
                open = self.updates.changed() => open.ok()?,
            }
        }
        Some(if exit_time <= kill_time { Exit::Clean } else { Exit::Killed })
    }

    fn exit_time(&self, pod: &BoundPod) -> Duration {
        let Some(text) = &pod.exit_seconds else { return Duration::ZERO };
        let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        time.unwrap_or_else(|| {
            let (name, key) = (&pod.name, keys::EXIT_SECONDS);
            self.host.console(&format!("kubelet: pod {name}: {key} is {text:?}, not seconds"));
            Duration::ZERO
        })
    }

    async fn report(&self, pod: &BoundPod, status: Value) {
        // The uid keeps the patch off a later pod of the same name.
        let patch = Patch::Strategic(json!({ "metadata": { "uid": pod.uid }, "status": status }));
        let params = PatchParams::default();
        match until_answered(|| self.pods.patch_status(&pod.name, &params, &patch)).await {
            Err(error) if !is_not_found(&error) => {
                self.host.console(&format!("kubelet: error updating pod {}: {error}", pod.name));
            }
            _ => {}
        }
    }
}

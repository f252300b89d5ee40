//! Runs a pod's first container as a process, and restarts it when it ends.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use k8s_openapi::api::{
    authentication::v1::TokenRequest,
    core::v1::{Container, EnvVar, Pod, ServiceAccount},
};
use kube::{
    Api, ResourceExt,
    api::{Patch, PatchParams, PostParams},
};
use plumbline_control_plane::{ControlPlane, kubeconfig};
use plumbline_fake_aws::FakeAws;
use plumbline_process::{Launch, Output, TempFolder};
use serde_json::{Value, json};

use super::logs::Logs;
use crate::Program;

const NAMESPACE: &str = "kube-system";
const RESTART_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Runtime {
    pub plane: Arc<ControlPlane>,
    pub aws: FakeAws,
    pub program: Program,
    pub logs: Logs,
}

impl Runtime {
    pub async fn run(self: Arc<Self>, pod: Pod) {
        let mut last_state = json!({});
        for restarts in 0.. {
            let ending = self.run_once(&pod, restarts, &last_state).await;
            let message = ending.unwrap_or_else(|error| format!("{error:#}"));
            eprintln!("the pod {} ended: {message}", pod.name_any());
            last_state =
                json!({"terminated": {"exitCode": 1, "reason": "Error", "message": message}});
            tokio::time::sleep(RESTART_PAUSE).await;
        }
    }

    /// Says how the process ended.
    async fn run_once(&self, pod: &Pod, restarts: u32, last_state: &Value) -> Result<String> {
        let spec = pod.spec.as_ref().context("the pod has no spec")?;
        let container = spec.containers.first().context("the pod has no container")?;
        let folder = TempFolder::new()?;
        let token = self.token(spec.service_account_name.as_deref().unwrap_or("default")).await?;
        let url = self.plane.url();
        let access = folder.write("kubeconfig", kubeconfig(&url, self.plane.ca_pem(), &token))?;
        let api_port = url.rsplit(':').next().unwrap_or_default().parse()?;
        let mut log = self.logs.begin(&pod.name_any());
        let output = Output::Lines(Box::new(move |line| log.write(line)));
        let child = Launch::new(&self.program.path, output)
            .arguments(&self.program.arguments)
            .variables(declared_variables(container))
            .variables([("KUBECONFIG", access)])
            // A process cannot be given a host's name, but a script around the controller can take it.
            .variables([("HOSTNAME", pod.name_any())])
            // Outside a container, a controller cannot read its namespace from a mounted file.
            .variables([("LEADER_ELECTION_NAMESPACE", NAMESPACE)])
            .variables(self.aws.controller_variables(&folder.write("ca.pem", self.aws.ca_pem())?))
            .confined_to([api_port, self.aws.address().port()])
            .start()
            .await?;
        let status = running(container, restarts, last_state);
        let pods = Api::<Pod>::namespaced(self.plane.client(), NAMESPACE);
        pods.patch_status(&pod.name_any(), &PatchParams::default(), &Patch::Merge(status)).await?;
        Ok(child.ended().await)
    }

    /// The service account's own, so that the chart's RBAC is put to the test.
    async fn token(&self, account: &str) -> Result<String> {
        let accounts = Api::<ServiceAccount>::namespaced(self.plane.client(), NAMESPACE);
        let request = json!({"spec": {"audiences": [], "expirationSeconds": 86_400}});
        let granted: TokenRequest =
            accounts.create_subresource("token", account, &PostParams::default(), &request).await?;
        granted.status.map(|status| status.token).context("no token was granted")
    }
}

/// Of the references to other places, only the pod's namespace is resolved.
fn declared_variables(container: &Container) -> impl Iterator<Item = (&str, &str)> {
    container.env.iter().flatten().filter_map(|EnvVar { name, value, value_from }| {
        let field = value_from.as_ref().and_then(|source| source.field_ref.as_ref());
        let namespace = field.filter(|it| it.field_path == "metadata.namespace").map(|_| NAMESPACE);
        Some((name.as_str(), value.as_deref().or(namespace)?))
    })
}

fn running(container: &Container, restarts: u32, last_state: &Value) -> Value {
    let now = Timestamp::now();
    let holds = |condition| json!({"type": condition, "status": "True", "lastTransitionTime": now});
    json!({"status": {
        "phase": "Running",
        "conditions": (["PodScheduled", "Initialized", "ContainersReady", "Ready"].map(holds)),
        "containerStatuses": [{
            "name": container.name,
            "image": container.image,
            "imageID": format!("plumbline.invalid/pulled@sha256:{:064}", 0),
            "ready": true,
            "restartCount": restarts,
            "state": {"running": {"startedAt": now}},
            "lastState": last_state,
        }],
    }})
}

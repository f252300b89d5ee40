//! The nodes of the managed group, whose kubelet really runs the pods of `kube-system`.

use std::{collections::BTreeMap, pin::pin, sync::Arc, time::Duration};

use anyhow::Result;
use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, PostParams},
    runtime::{WatchStreamExt, watcher},
};
use plumbline_control_plane::ControlPlane;
use plumbline_fake_aws::FakeAws;
use plumbline_history::keys;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::{logs::Logs, pod::Runtime};
use crate::Program;

/// Karpenter's chart puts its two replicas in different zones.
const NODES: [(&str, &str); 2] = [("system-a", "us-east-1a"), ("system-b", "us-east-1b")];
const HEARTBEAT: Duration = Duration::from_secs(3);

/// Stops its pods when dropped.
pub(crate) struct SystemNodes {
    logs: Logs,
    _tasks: JoinSet<()>,
}

impl SystemNodes {
    pub async fn start(plane: Arc<ControlPlane>, aws: &FakeAws, program: Program) -> Result<Self> {
        let (logs, mut tasks) = (Logs::default(), JoinSet::new());
        let (port, serving) = logs.clone().serve().await?;
        tasks.spawn(serving);
        let nodes = Api::<Node>::all(plane.client());
        for (name, zone) in NODES {
            nodes.create(&PostParams::default(), &node(name, zone, port)?).await?;
            tasks.spawn(heartbeat(nodes.clone(), name));
        }
        tasks.spawn(follow_pods(Arc::new(Runtime {
            plane,
            aws: aws.clone(),
            program,
            logs: logs.clone(),
        })));
        Ok(Self { logs, _tasks: tasks })
    }

    pub fn starts(&self) -> usize {
        self.logs.count()
    }
}

fn node(name: &str, zone: &str, port: u16) -> Result<Node> {
    let room = json!({"cpu": "2", "memory": "8Gi", "pods": "29"});
    let labels = json!({keys::HOSTNAME: name, keys::ZONE: zone, "kubernetes.io/os": "linux"});
    Ok(serde_json::from_value(json!({
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": [{"key": "CriticalAddonsOnly", "value": "true", "effect": "NoSchedule"}]},
        "status": {
            "capacity": room,
            "allocatable": room,
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
            "conditions": ready(),
        },
    }))?)
}

fn ready() -> Value {
    json!([{"type": "Ready", "status": "True", "lastHeartbeatTime": Timestamp::now()}])
}

async fn heartbeat(nodes: Api<Node>, name: &str) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let beat = Patch::Strategic(json!({"status": {"conditions": ready()}}));
        // The next beat makes up for a lost one.
        let _ = nodes.patch_status(name, &PatchParams::default(), &beat).await;
    }
}

async fn follow_pods(runtime: Arc<Runtime>) {
    let client = runtime.plane.client();
    let changes = watcher(Api::<Pod>::all(client.clone()), watcher::Config::default());
    let mut changes = pin!(changes.default_backoff().touched_objects());
    let mut running = BTreeMap::new();
    while let Some(change) = changes.next().await {
        let Some(pod) = change.ok().filter(is_bound_here) else { continue };
        let namespace = pod.namespace().unwrap_or_default();
        if pod.metadata.deletion_timestamp.is_some() {
            running.remove(&pod.uid());
            let pods = Api::<Pod>::namespaced(client.clone(), &namespace);
            // This also comes for a pod that has just gone.
            let _ = pods.delete(&pod.name_any(), &DeleteParams::default().grace_period(0)).await;
        } else if namespace == "kube-system" {
            let run = || AbortOnDropHandle::new(tokio::spawn(runtime.clone().run(pod.clone())));
            running.entry(pod.uid()).or_insert_with(run);
        }
    }
}

fn is_bound_here(pod: &Pod) -> bool {
    let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_deref());
    NODES.iter().any(|(name, _)| node == Some(name))
}

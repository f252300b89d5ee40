//! A made-up cluster, in which the oldest node drifts and is replaced as Karpenter would do it.

use std::{collections::VecDeque, time::Duration};

use plumbline_history::keys;
use serde_json::{Value, json};

use crate::server::{CONTROLLER, Server};

const PODS_A_NODE: usize = 10;
const WORKLOADS: usize = 500;
const HASH: &str = "5d8f7c9b6";
/// Changes of different kinds come through different watches, and this keeps them in order.
const STEP: Duration = Duration::from_millis(15);

pub struct Fleet {
    server: Server,
    members: VecDeque<Member>,
    made: usize,
    is_watched: bool,
}

struct Member {
    claim: Value,
    node: Value,
    pods: Vec<Value>,
}

impl Fleet {
    pub async fn new(server: Server, nodes: usize) -> Self {
        let mut fleet = Self { server, members: VecDeque::new(), made: 0, is_watched: false };
        let mut pool = fleet.object("general", None);
        pool["spec"] = json!({"disruption": {"budgets": [{"nodes": "10%"}]}});
        fleet.server.put("nodepools", &mut pool, false);
        let (mut controller, name) = (fleet.object("karpenter-0", Some("kube-system")), CONTROLLER);
        controller["spec"] = json!({"containers": [{"name": name, "image": "controller:1.14.0"}]});
        controller["status"] =
            json!({"containerStatuses": [{"name": name, "state": {"running": {}}}]});
        fleet.server.put(CONTROLLER, &mut controller, false);
        for workload in 0..WORKLOADS {
            let mut object = fleet.object(&format!("app-{workload}"), Some(&namespace(workload)));
            let selector = json!({"matchLabels": {"app": format!("app-{workload}")}});
            object["spec"] =
                json!({"replicas": nodes * PODS_A_NODE / WORKLOADS, "selector": selector});
            object["status"] = json!({"disruptionsAllowed": 1});
            fleet.server.put("deployments", &mut object, false);
            fleet.server.put("poddisruptionbudgets", &mut object, false);
        }
        for _ in 0..nodes {
            let mut member = fleet.launch().await;
            fleet.fill(&mut member).await;
            fleet.members.push_back(member);
        }
        Self { is_watched: true, ..fleet }
    }

    pub async fn replace_oldest(&mut self) {
        let Some(Member { mut claim, mut node, mut pods }) = self.members.pop_front() else {
            return;
        };
        self.set(&mut claim, "Drifted");
        self.put("nodeclaims", [&mut claim], false).await;
        node["spec"]["taints"] = json!([{"key": keys::DISRUPTED_TAINT, "effect": "NoSchedule"}]);
        self.put("nodes", [&mut node], false).await;
        let mut new = self.launch().await;
        for (kind, object) in [("nodeclaims", &mut claim), ("nodes", &mut node)] {
            object["metadata"]["deletionTimestamp"] = json!(self.server.now());
            self.put(kind, [object], false).await;
        }
        pods.iter_mut()
            .for_each(|it| it["metadata"]["deletionTimestamp"] = json!(self.server.now()));
        self.put("pods", &mut pods, false).await;
        self.fill(&mut new).await;
        self.put("pods", &mut pods, true).await;
        self.put("nodes", [&mut node], true).await;
        self.put("nodeclaims", [&mut claim], true).await;
        self.log("deleted nodeclaim", &claim);
        self.members.push_back(new);
    }

    async fn launch(&mut self) -> Member {
        self.made += 1;
        let (name, node_name) = (format!("general-{}", self.made), format!("node-{}", self.made));
        let id = format!("aws:///us-east-1a/i-0a{:015x}", self.made);
        let (mut claim, mut node) = (self.object(&name, None), self.object(&node_name, None));
        for object in [&mut claim, &mut node] {
            object["metadata"]["finalizers"] = json!([keys::TERMINATION_FINALIZER]);
            object["metadata"]["labels"] = json!({
                keys::NODE_POOL: "general", keys::INSTANCE_TYPE: "m5.xlarge", keys::ZONE: "us-east-1a",
                keys::CAPACITY_TYPE: "spot", keys::ARCHITECTURE: "amd64", keys::HOSTNAME: node_name,
                keys::REGISTERED: "true", keys::INITIALIZED: "true",
            });
        }
        self.put("nodeclaims", [&mut claim], false).await;
        self.log("created nodeclaim", &claim);
        claim["status"]["providerID"] = id.as_str().into();
        node["spec"]["providerID"] = id.into();
        node["metadata"]["ownerReferences"] = json!([{"kind": "NodeClaim", "name": name}]);
        self.set(&mut node, "Ready");
        for step in ["Launched", "Registered", "Initialized"] {
            if step == "Registered" {
                self.put("nodes", [&mut node], false).await;
                claim["status"]["nodeName"] = node_name.as_str().into();
            }
            self.set(&mut claim, step);
            self.put("nodeclaims", [&mut claim], false).await;
            self.log(&format!("{} nodeclaim", step.to_lowercase()), &claim);
        }
        Member { claim, node, pods: Vec::new() }
    }

    /// The node gets a pod of each workload that the one which it replaces had.
    async fn fill(&self, member: &mut Member) {
        for number in self.made * PODS_A_NODE..(self.made + 1) * PODS_A_NODE {
            let (app, namespace) =
                (format!("app-{}", number % WORKLOADS), namespace(number % WORKLOADS));
            let mut pod = self.object(&format!("{app}-{HASH}-{number}"), Some(&namespace));
            pod["metadata"]["labels"] = json!({"app": app, "pod-template-hash": HASH});
            pod["metadata"]["ownerReferences"] =
                json!([{"kind": "ReplicaSet", "name": format!("{app}-{HASH}")}]);
            pod["spec"]["containers"] = json!([{"resources": {"requests": {"cpu": "250m"}}}]);
            member.pods.push(pod);
        }
        self.put("pods", &mut member.pods, false).await;
        member
            .pods
            .iter_mut()
            .for_each(|it| it["spec"]["nodeName"] = member.node["metadata"]["name"].clone());
        self.put("pods", &mut member.pods, false).await;
        for pod in &mut member.pods {
            pod["status"]["phase"] = "Running".into();
            self.set(pod, "Ready");
        }
        self.put("pods", &mut member.pods, false).await;
    }

    fn object(&self, name: &str, namespace: Option<&str>) -> Value {
        let metadata = json!({"name": name, "namespace": namespace, "uid": name, "creationTimestamp": self.server.now()});
        json!({"metadata": metadata, "status": {"conditions": []}})
    }

    fn set(&self, object: &mut Value, condition: &str) {
        let now = self.server.now();
        let condition = json!({"type": condition, "status": "True", "reason": condition, "lastTransitionTime": now});
        if let Some(conditions) = object["status"]["conditions"].as_array_mut() {
            conditions.push(condition);
        }
    }

    async fn put(&self, kind: &str, objects: impl IntoIterator<Item = &mut Value>, are_gone: bool) {
        objects.into_iter().for_each(|object| self.server.put(kind, object, are_gone));
        if self.is_watched {
            tokio::time::sleep(STEP).await;
        }
    }

    fn log(&self, message: &str, claim: &Value) {
        self.server.log(&json!({
            "level": "INFO", "time": self.server.now(), "logger": "controller", "message": message,
            "controller": "nodeclaim.lifecycle", "NodeClaim": {"name": claim["metadata"]["name"]},
        }));
    }
}

fn namespace(workload: usize) -> String {
    format!("team-{}", workload / 10)
}

#![cfg(target_os = "linux")]

use std::time::Duration;

use http::{Request, header::CONTENT_TYPE};
use plumbline_control_plane::{Binaries, ControlPlane, Crds, Setup};
use serde_json::{Value, json};

const CORE: &str = "/api/v1/namespaces/default";
const APPS: &str = "/apis/apps/v1/namespaces/default";
const WIDGETS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.plumbline.test}
spec:
  group: plumbline.test
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  conversion: {strategy: Webhook}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

struct Cluster(ControlPlane);

impl Cluster {
    async fn start(setup: Setup) -> anyhow::Result<Self> {
        let binaries = Binaries::ensure(&|step| eprintln!("{step}")).await?;
        ControlPlane::start_with(&binaries, &setup).await.map(Self)
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> Value {
        let format =
            if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, format);
        self.0.client().request(request.body(body.to_string().into()).unwrap()).await.unwrap()
    }

    async fn create(&self, path: &str, name: &str, mut body: Value) -> Value {
        body["metadata"]["name"] = name.into();
        self.send("POST", path, body).await
    }

    /// A missing object is `null`.
    async fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) {
        let met = plumbline_fixtures::poll_until(path, async || {
            let request = Request::get(path).body(Vec::new())?;
            Ok(holds(&self.0.client().request(request).await.unwrap_or_default()))
        });
        met.await.unwrap();
    }

    async fn add_node(&self, name: &str) {
        let managed = json!({"volumes.kubernetes.io/controller-managed-attach-detach": "true"});
        self.create("/api/v1/nodes", name, json!({"metadata": {"annotations": managed}})).await;
        self.heartbeat(name).await;
    }

    async fn heartbeat(&self, node: &str) {
        let ready =
            json!({"type": "Ready", "status": "True", "lastHeartbeatTime": jiff::Timestamp::now()});
        let status = json!({"status": {"allocatable": {"pods": "50"}, "conditions": [ready]}});
        self.send("PATCH", &format!("/api/v1/nodes/{node}/status"), status).await;
    }
}

fn pod(extra: Value) -> Value {
    let mut pod = json!({"metadata": {"labels": {"app": "a"}}, "spec": extra});
    pod["spec"]["containers"] = json!([{"name": "main", "image": "none"}]);
    pod
}

fn items(list: &Value) -> &[Value] {
    list["items"].as_array().map_or(&[], Vec::as_slice)
}

#[tokio::test]
async fn workloads_budgets_volumes_and_garbage_collection_work() {
    let mut crds = Crds::default();
    crds.add(WIDGETS).unwrap();
    let cluster = Cluster::start(Setup { crds, ..Setup::default() }).await.unwrap();
    let pods = format!("{CORE}/pods");
    cluster.add_node("node").await;
    let widgets = "/apis/plumbline.test/v1/widgets";
    let mut owner = json!({"apiVersion": "plumbline.test/v1", "kind": "Widget"});
    owner["uid"] = cluster.create(widgets, "owner", owner.clone()).await["metadata"]["uid"].take();
    owner["name"] = "owner".into();

    let selector = json!({"matchLabels": {"app": "a"}});
    let owned = |spec: Value| json!({"metadata": {"ownerReferences": [owner]}, "spec": spec});
    for plural in ["deployments", "statefulsets", "daemonsets"] {
        let spec = json!({"selector": selector, "template": pod(json!({}))});
        cluster.create(&format!("{APPS}/{plural}"), plural, owned(spec)).await;
    }
    let job = json!({"template": pod(json!({"restartPolicy": "Never"}))});
    cluster.create("/apis/batch/v1/namespaces/default/jobs", "job", owned(job)).await;
    let is_placed = |pod: &&Value| pod["spec"]["nodeName"] == "node";
    cluster.until(&pods, |list| items(list).iter().filter(is_placed).count() == 4).await;

    let budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    cluster.create(budgets, "b", json!({"spec": {"selector": selector, "minAvailable": 1}})).await;
    cluster.until(&format!("{budgets}/b"), |budget| budget["status"]["expectedPods"] == 4).await;

    cluster.send("DELETE", &format!("{widgets}/owner"), json!({})).await;
    let is_deleted = |pod: &Value| pod["metadata"]["deletionTimestamp"].is_string();
    cluster.until(&pods, |list| items(list).iter().all(is_deleted)).await;

    let (size, modes) = (json!({"storage": "1Gi"}), ["ReadWriteOnce"]);
    let csi = json!({"driver": "disks.plumbline.test", "volumeHandle": "disk"});
    let volume = json!({"spec": {"capacity": size, "accessModes": modes, "csi": csi}});
    cluster.create("/api/v1/persistentvolumes", "disk", volume).await;
    let claim = json!({"spec": {"resources": {"requests": size}, "accessModes": modes}});
    cluster.create(&format!("{CORE}/persistentvolumeclaims"), "disk", claim).await;
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "disk"}}]);
    let mut user = pod(json!({"volumes": volumes, "nodeName": "node"}));
    user["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "data", "mountPath": "/d"}]);
    cluster.create(&pods, "user", user).await;
    cluster.until("/apis/storage.k8s.io/v1/volumeattachments", |list| items(list).len() == 1).await;
}

#[tokio::test]
async fn a_silent_node_loses_its_pods() {
    let cluster = Cluster::start(Setup::default()).await.unwrap();
    // Kubernetes evicts nothing while every Node is silent.
    cluster.add_node("healthy").await;
    cluster.add_node("silent").await;
    let brief = json!([{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}]);
    let pods = format!("{CORE}/pods");
    cluster.create(&pods, "p", pod(json!({"nodeName": "silent", "tolerations": brief}))).await;
    let heartbeats = async {
        loop {
            cluster.heartbeat("healthy").await;
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
    };
    let path = format!("{pods}/p");
    tokio::select! {
        () = heartbeats => {}
        () = cluster.until(&path, |pod| pod["metadata"]["deletionTimestamp"].is_string()) => {}
    }

    // With no kubelet to finish its deletion, only the pod collector can.
    let retired = json!([{"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}]);
    cluster.send("PATCH", "/api/v1/nodes/silent", json!({"spec": {"taints": retired}})).await;
    cluster.until(&path, Value::is_null).await;
}

#[tokio::test]
async fn a_failure_to_start_shows_the_end_of_the_log() {
    let setup = Setup { api_server_flags: vec!["--no-such-flag".into()], ..Setup::default() };
    let failure = format!("{:#}", Cluster::start(setup).await.err().unwrap());
    assert!(failure.contains("kube-apiserver ended (exit status: 1)"), "{failure}");
    assert!(failure.contains("unknown flag: --no-such-flag"), "{failure}");
}

#[test]
fn a_folder_of_binaries_must_hold_all_four() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = Binaries::in_folder(folder.path()).unwrap_err().to_string();
    assert!(refusal.contains("has no executable etcd, kube-apiserver"), "{refusal}");
}

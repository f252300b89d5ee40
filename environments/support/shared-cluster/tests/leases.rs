//! Leases on a real API server, where no autoscaler runs.
#![cfg(target_os = "linux")]

use std::time::Duration;

use k8s_openapi::api::{coordination::v1::Lease, core::v1::Namespace};
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use plumbline_control_plane::{Binaries, ControlPlane, Crds, Setup};
use plumbline_history::{Event, Recorder, Script, keys};
use plumbline_shared_cluster::SharedCluster;
use plumbline_world::{ControllerSettings, Sandbox, SandboxRequest};
use serde_json::{Value, json};
use tokio::{sync::mpsc, time::timeout};

const TIMEOUT: Duration = Duration::from_secs(180);

async fn start() -> (ControlPlane, SharedCluster) {
    let mut crds = Crds::default();
    plumbline_reference::CRDS.iter().for_each(|yaml| crds.add(yaml).unwrap());
    let binaries = Binaries::ensure(&|_| ()).await.unwrap();
    let plane =
        ControlPlane::start_with(&binaries, &Setup { crds, ..Setup::default() }).await.unwrap();
    let cluster = SharedCluster {
        client: plane.client(),
        node_class: json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass"}),
        node_pool: None,
        cpu_limit: None,
        controller: None,
        deletion: TIMEOUT,
    };
    (plane, cluster)
}

fn request() -> SandboxRequest {
    SandboxRequest {
        recorder: Recorder::unsaved(),
        folder: "unused".into(),
        settings: ControllerSettings::DEFAULT,
    }
}

fn classes(cluster: &SharedCluster) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk("karpenter.k8s.aws", "v1", "EC2NodeClass");
    Api::all_with(cluster.client.clone(), &ApiResource::from_gvk(&kind))
}

async fn create_class(cluster: &SharedCluster, metadata: Value) {
    let mut class = cluster.node_class.clone();
    (class["metadata"], class["spec"]) = (metadata, json!({}));
    classes(cluster)
        .create(&Default::default(), &serde_json::from_value(class).unwrap())
        .await
        .unwrap();
}

async fn create_held_class(cluster: &SharedCluster, scope: &str, finalizer: &str) {
    let (name, labels) = (format!("{scope}-class"), json!({keys::SCOPE: scope}));
    create_class(cluster, json!({"name": name, "labels": labels, "finalizers": [finalizer]})).await;
}

async fn class_names(cluster: &SharedCluster) -> Vec<String> {
    classes(cluster)
        .list(&Default::default())
        .await
        .unwrap()
        .iter()
        .map(ResourceExt::name_any)
        .collect()
}

fn leases(cluster: &SharedCluster) -> Api<Lease> {
    Api::namespaced(cluster.client.clone(), "default")
}

async fn change_lease(cluster: &SharedCluster, spec: Value) {
    let patch = Patch::Merge(json!({"spec": spec}));
    leases(cluster).patch("plumbline-turn", &PatchParams::default(), &patch).await.unwrap();
}

#[tokio::test]
async fn one_scenario_runs_at_a_time_and_learns_when_its_lease_is_taken() {
    let (_plane, cluster) = start().await;
    let first = cluster.lease(&request()).await.unwrap();
    let holder = first.scope().name.clone();
    assert_eq!(first.scope().node_class["spec"]["tags"][keys::SCOPE], *holder);

    let (waiting, (tell, mut told)) = (request(), mpsc::unbounded_channel());
    waiting.recorder.listen(move |record| _ = tell.send(record.event.clone()));
    let second = tokio::spawn({
        let cluster = cluster.clone();
        async move { cluster.lease(&waiting).await.unwrap() }
    });
    let step = Script::Step(format!("wait for {holder} to finish with the cluster"));
    assert_eq!(told.recv().await, Some(Event::Script(step)));
    cluster.clear_abandoned().await.unwrap();
    let namespace = Api::<Namespace>::all(cluster.client.clone()).get(&holder).await.unwrap();
    assert!(namespace.metadata.deletion_timestamp.is_none() && !second.is_finished());

    create_held_class(&cluster, &holder, "plumbline.test/hold").await;
    first.close().await.unwrap();
    assert!(class_names(&cluster).await.is_empty());
    let second = second.await.unwrap();
    change_lease(&cluster, json!({"holderIdentity": "another"})).await;
    let error = timeout(TIMEOUT, second.broken()).await.unwrap().to_string();
    assert!(error.contains("lost the cluster's Lease"), "{error}");
    second.close().await.unwrap();
    assert!(leases(&cluster).get_opt("plumbline-turn").await.unwrap().is_some());
}

#[tokio::test]
async fn what_a_killed_scenario_left_is_removed_or_named_and_nothing_else_is_touched() {
    let (_plane, cluster) = start().await;
    let killed = cluster.lease(&request()).await.unwrap();
    let scope = killed.scope().name.clone();
    let labels = json!({keys::SCOPE: scope});
    create_held_class(&cluster, &scope, "karpenter.k8s.aws/termination").await;
    create_class(&cluster, json!({"name": "copied", "labels": labels})).await;
    create_class(&cluster, json!({"name": "plumbline-unlabelled"})).await;
    drop(killed);
    change_lease(&cluster, json!({"leaseDurationSeconds": 1})).await;

    let no_wait = SharedCluster { deletion: Duration::ZERO, ..cluster.clone() };
    let error = format!("{:#}", no_wait.lease(&request()).await.err().unwrap());
    let held = format!("EC2NodeClass {scope}-class (held by karpenter.k8s.aws/termination)");
    assert!(error.contains(&held), "{error}");

    cluster.simulated_lease(&request()).await.unwrap().close().await.unwrap();
    assert_eq!(class_names(&cluster).await, ["copied", "plumbline-unlabelled"]);
    let namespaces =
        Api::<Namespace>::all(cluster.client.clone()).list(&Default::default()).await.unwrap();
    assert!(namespaces.iter().all(|it| !it.name_any().starts_with("plumbline")));
    assert!(leases(&cluster).list(&Default::default()).await.unwrap().items.is_empty());
}

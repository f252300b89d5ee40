#![cfg(target_os = "linux")]

mod scene;

use std::time::{Duration, Instant};

use anyhow::Result;
use k8s_openapi::api::coordination::v1::Lease;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, PostParams},
};
use plumbline_fake_kubelet::Kubelets;
use plumbline_fixtures::{mins, secs, web};
use plumbline_history::{Boot, InstanceState, Status, keys};
use serde_json::json;

use scene::{Scene, phase, readiness, until};

#[tokio::test]
async fn a_machine_joins_heartbeats_falls_silent_and_loses_its_node() -> Result<()> {
    let mut scene = Scene::open().await?;
    let instance = scene.launch(None)?;
    let node = scene.node_says(&instance.node, "True").await?;
    assert_eq!(node.labels()["team"], "a");
    assert_eq!(node.labels()[keys::ARCHITECTURE], "arm64");
    assert_eq!(json!(node)["status"]["allocatable"]["nvidia.com/gpu"], "1");

    let leases = Api::<Lease>::namespaced(scene.plane.client(), "kube-node-lease");
    let lease = until("a Lease", async || Ok(leases.get_opt(&instance.node).await?)).await?;
    assert_eq!(Some(&lease.owner_references()[0].uid), node.metadata.uid.as_ref());
    let is_renewed =
        async || Ok((leases.get(&instance.node).await?.spec != lease.spec).then_some(()));
    until("a renewal", is_renewed).await?;

    instance.state.send_replace(InstanceState::Stopped);
    scene.node_says(&instance.node, "Unknown").await?;
    assert!(
        scene.kubelets.report_condition(&instance.node, "Ready", Status::True, secs(0)).is_err()
    );
    instance.state.send_replace(InstanceState::Terminated);
    let is_gone = async || Ok(scene.nodes.get_opt(&instance.node).await?.is_none().then_some(()));
    until("the Node to go", is_gone).await
}

#[tokio::test]
async fn pods_run_and_take_their_exit_time_but_no_more_than_their_grace() -> Result<()> {
    let mut scene = Scene::open().await?;
    let instance = scene.launch(None)?;
    scene.node_says(&instance.node, "True").await?;
    scene.bind("foreign", web(), "not-ours").await?;
    scene.bind("slow", web().exits_after(secs(2)).grace(mins(60)), &instance.node).await?;
    scene.bind("stubborn", web().exits_after(mins(60)), &instance.node).await?;
    for name in ["slow", "stubborn"] {
        scene.pod_runs(name).await?;
    }
    assert_eq!(phase(&scene.pods.get("foreign").await?), Some("Pending"));

    let asked = Instant::now();
    for name in ["slow", "stubborn"] {
        scene.pods.delete(name, &DeleteParams::default()).await?;
    }
    scene.pod_is_gone("slow").await?;
    assert!(asked.elapsed() >= Duration::from_secs(2));
    assert_eq!(phase(&scene.pods.get("stubborn").await?), Some("Running"));
    scene.pods.delete("stubborn", &DeleteParams::default().grace_period(1)).await?;
    scene.pod_is_gone("stubborn").await
}

#[tokio::test]
async fn a_node_that_another_provider_made_is_adopted_only_when_asked() -> Result<()> {
    let mut scene = Scene::open().await?;
    let stranger = serde_json::from_value(json!({"metadata": {"name": "stranger"}}))?;
    scene.nodes.create(&PostParams::default(), &stranger).await?;
    let ours = scene.launch(None)?;
    scene.node_says(&ours.node, "True").await?;
    assert_eq!(readiness(&scene.nodes.get("stranger").await?), None);

    scene.kubelets = Kubelets::adopt_every_node(scene.plane.client());
    let adopted = scene.node_says("stranger", "True").await?;
    assert!(adopted.annotations().keys().any(|key| key.ends_with("attach-detach")));
    scene.bind("late", web(), "stranger").await?;
    scene.pod_runs("late").await?;
    scene.pods.delete("late", &DeleteParams::default()).await?;
    scene.pod_is_gone("late").await
}

#[tokio::test]
async fn boot_faults_and_reported_conditions_are_carried_out() -> Result<()> {
    let mut scene = Scene::open().await?;
    let launched = Instant::now();
    let lost = scene.launch(Some(Boot::NeverJoins))?;
    let stalled = scene.launch(Some(Boot::NotReady))?;
    let bare = scene.launch(Some(Boot::WithoutUnregisteredTaint))?;
    let late = scene.launch(Some(Boot::Delayed(secs(2))))?;
    let slow = scene.launch(Some(Boot::ReadyAfter(secs(4))))?;
    for (instance, seconds) in [(&late, 2), (&slow, 4)] {
        scene.node_says(&instance.node, "True").await?;
        assert!(launched.elapsed() >= Duration::from_secs(seconds));
    }
    assert!(scene.nodes.get_opt(&lost.node).await?.is_none());
    assert!(scene.console(&lost).contains("kubelet.service: not started"));
    for (instance, is_tainted) in [(&bare, false), (&late, true)] {
        let node = json!(scene.node_says(&instance.node, "True").await?);
        assert_eq!(
            node["spec"]["taints"].to_string().contains(keys::UNREGISTERED_TAINT),
            is_tainted
        );
    }
    assert_eq!(readiness(&scene.nodes.get(&stalled.node).await?), Some("False"));
    scene.heal(&stalled);
    scene.node_says(&stalled.node, "True").await?;

    scene.kubelets.report_condition(&bare.node, "Ready", Status::False, mins(30))?;
    scene.node_says(&bare.node, "False").await?;
    let overwrite = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    scene
        .nodes
        .patch_status(&bare.node, &PatchParams::default(), &Patch::Strategic(overwrite))
        .await?;
    let conditions =
        scene.node_says(&bare.node, "False").await?.status.and_then(|it| it.conditions);
    let ready = conditions.into_iter().flatten().find(|it| it.type_ == "Ready");
    let since = ready.and_then(|it| it.last_transition_time).expect("a transition time").0;
    assert!(jiff::Timestamp::now().duration_since(since) >= mins(30));
    Ok(())
}

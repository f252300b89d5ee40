#![cfg(target_os = "linux")]

mod cluster;

use std::time::{Duration, Instant};

use anyhow::Result;
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Pod};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, PostParams},
};
use plumbline_fake_kubelet::Kubelets;
use plumbline_fixtures::{mins, poll, poll_until, secs, web};
use plumbline_history::{Boot, InstanceState, Status, keys};
use serde_json::json;

use cluster::{TestCluster, phase, readiness};

#[tokio::test]
async fn a_machine_joins_heartbeats_stops_and_loses_its_node() -> Result<()> {
    let mut cluster = TestCluster::open().await?;
    let instance = cluster.launch(None)?;
    let node = cluster.wait_for_ready(&instance.node, "True").await?;
    assert_eq!(node.labels()["team"], "a");
    assert_eq!(node.labels()[keys::ARCHITECTURE], "arm64");
    assert_eq!(json!(node)["status"]["allocatable"]["nvidia.com/gpu"], "1");

    let leases = Api::<Lease>::namespaced(cluster.plane.client(), "kube-node-lease");
    let lease = poll("a Lease", async || Ok(leases.get_opt(&instance.node).await?)).await?;
    assert_eq!(Some(&lease.owner_references()[0].uid), node.metadata.uid.as_ref());
    let is_renewed = async || Ok(leases.get(&instance.node).await?.spec != lease.spec);
    poll_until("a renewal", is_renewed).await?;

    instance.state.send_replace(InstanceState::Stopped);
    cluster.wait_for_ready(&instance.node, "Unknown").await?;
    assert!(
        cluster.kubelets.report_condition(&instance.node, "Ready", Status::True, secs(0)).is_err()
    );
    instance.state.send_replace(InstanceState::Terminated);
    let is_gone = async || Ok(cluster.nodes.get_opt(&instance.node).await?.is_none());
    poll_until("the Node to go", is_gone).await
}

#[tokio::test]
async fn pods_run_and_take_their_exit_time_but_no_more_than_their_grace() -> Result<()> {
    let mut cluster = TestCluster::open().await?;
    let instance = cluster.launch(None)?;
    cluster.wait_for_ready(&instance.node, "True").await?;
    cluster.bind("foreign", web(), "not-ours").await?;
    cluster.bind("slow", web().exits_after(secs(2)).grace(mins(60)), &instance.node).await?;
    cluster.bind("hung", web().exits_after(mins(60)), &instance.node).await?;
    for name in ["slow", "hung"] {
        cluster.pod_runs(name).await?;
    }
    assert_eq!(phase(&cluster.pods.get("foreign").await?), Some("Pending"));

    let asked = Instant::now();
    for name in ["slow", "hung"] {
        cluster.pods.delete(name, &DeleteParams::default()).await?;
    }
    cluster.pod_is_gone("slow").await?;
    assert!(asked.elapsed() >= Duration::from_secs(2));
    assert_eq!(phase(&cluster.pods.get("hung").await?), Some("Running"));
    cluster.pods.delete("hung", &DeleteParams::default().grace_period(1)).await?;
    cluster.pod_is_gone("hung").await
}

#[tokio::test]
async fn a_pod_with_a_readiness_gate_runs_and_is_ready_only_once_the_gate_opens() -> Result<()> {
    let mut cluster = TestCluster::open().await?;
    let instance = cluster.launch(None)?;
    cluster.bind("gated", web().never_ready(), &instance.node).await?;
    let is_ready = |pod: Pod| {
        let mut conditions = pod.status.and_then(|it| it.conditions).into_iter().flatten();
        conditions.any(|it| it.type_ == "Ready" && it.status == "True")
    };
    assert!(!is_ready(cluster.pod_runs("gated").await?));

    let open =
        json!({"status": {"conditions": [{"type": "plumbline.test/never", "status": "True"}]}});
    cluster.pods.patch_status("gated", &PatchParams::default(), &Patch::Strategic(open)).await?;
    poll_until("it to be Ready", async || Ok(is_ready(cluster.pods.get("gated").await?))).await
}

#[tokio::test]
async fn a_node_that_another_provider_made_is_adopted_only_when_asked() -> Result<()> {
    let mut cluster = TestCluster::open().await?;
    let unmanaged = serde_json::from_value(json!({"metadata": {"name": "unmanaged"}}))?;
    cluster.nodes.create(&PostParams::default(), &unmanaged).await?;
    let ours = cluster.launch(None)?;
    cluster.wait_for_ready(&ours.node, "True").await?;
    assert_eq!(readiness(&cluster.nodes.get("unmanaged").await?), None);

    cluster.kubelets = Kubelets::adopt_every_node(cluster.plane.client());
    let adopted = cluster.wait_for_ready("unmanaged", "True").await?;
    assert!(adopted.annotations().keys().any(|key| key.ends_with("attach-detach")));
    cluster.bind("late", web(), "unmanaged").await?;
    cluster.pod_runs("late").await?;
    cluster.pods.delete("late", &DeleteParams::default()).await?;
    cluster.pod_is_gone("late").await
}

#[tokio::test]
async fn boot_faults_and_reported_conditions_are_carried_out() -> Result<()> {
    let mut cluster = TestCluster::open().await?;
    let launched = Instant::now();
    let lost = cluster.launch(Some(Boot::NeverJoins))?;
    let stalled = cluster.launch(Some(Boot::NotReady))?;
    let bare = cluster.launch(Some(Boot::WithoutUnregisteredTaint))?;
    let late = cluster.launch(Some(Boot::Delayed(secs(2))))?;
    let slow = cluster.launch(Some(Boot::ReadyAfter(secs(4))))?;
    for (instance, seconds) in [(&late, 2), (&slow, 4)] {
        cluster.wait_for_ready(&instance.node, "True").await?;
        assert!(launched.elapsed() >= Duration::from_secs(seconds));
    }
    assert!(cluster.nodes.get_opt(&lost.node).await?.is_none());
    assert!(cluster.console(&lost).contains("kubelet.service: not started"));
    for (instance, is_tainted) in [(&bare, false), (&late, true)] {
        let node = json!(cluster.wait_for_ready(&instance.node, "True").await?);
        assert_eq!(
            node["spec"]["taints"].to_string().contains(keys::UNREGISTERED_TAINT),
            is_tainted
        );
    }
    assert_eq!(readiness(&cluster.nodes.get(&stalled.node).await?), Some("False"));
    cluster.heal(&stalled);
    cluster.wait_for_ready(&stalled.node, "True").await?;

    cluster.kubelets.report_condition(&bare.node, "Ready", Status::False, mins(30))?;
    cluster.wait_for_ready(&bare.node, "False").await?;
    let overwrite = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    cluster
        .nodes
        .patch_status(&bare.node, &PatchParams::default(), &Patch::Strategic(overwrite))
        .await?;
    let conditions =
        cluster.wait_for_ready(&bare.node, "False").await?.status.and_then(|it| it.conditions);
    let ready = conditions.into_iter().flatten().find(|it| it.type_ == "Ready");
    let since = ready.and_then(|it| it.last_transition_time).expect("a transition time").0;
    assert!(jiff::Timestamp::now().duration_since(since) >= mins(30));
    Ok(())
}

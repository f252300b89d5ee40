use std::{convert::Infallible, env, fs};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{Patch, PatchParams},
};
use plumbline_control_plane::{Binaries, ControlPlane, Setup, kubeconfig};
use plumbline_process::{Launch, Output};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{
    stand_in::{AS_REFERENCE, CLUSTER, NEXT_CLUSTER, NO_ENGINE},
    user::{User, api, create, histories, inventory, on_path, until},
};

const OWN_KUBECONFIG: &str = "the user's own";
const STATE: &str = ".local/state/plumbline/kind/plumbline";

fn user_with_kind() -> Result<User> {
    let user = User::new()?;
    user.install("kind", &env::current_exe()?)?;
    fs::write(user.path("kubeconfig"), OWN_KUBECONFIG)?;
    Ok(user)
}

fn check_nothing_remains(user: &User) -> Result<()> {
    ensure!(!user.path(CLUSTER).exists() && !user.path(STATE).exists(), "something remains");
    ensure!(fs::read_to_string(user.path("kubeconfig"))? == OWN_KUBECONFIG);
    Ok(())
}

/// A control plane with kind's node, one of its DaemonSets and a Node of somebody's, which the stand-in hands out.
async fn next_cluster(user: &User, setup: &Setup) -> Result<ControlPlane> {
    let plane = ControlPlane::start_with(&Binaries::ensure(&|_| ()).await?, setup).await?;
    let node = json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": "control-plane", "labels": {"node-role.kubernetes.io/control-plane": ""}},
        "status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]},
    });
    create(&plane.client(), node).await?;
    let metadata = json!({"name": "looks-fake", "labels": {"plumbline.test/scope": "other"}});
    create(&plane.client(), json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata}))
        .await?;
    let labels = json!({"app": "kindnet"});
    let pod = json!({"containers": [{"name": "a", "image": "a"}], "tolerations": [{"operator": "Exists"}]});
    let daemons = json!({
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": "kindnet", "namespace": "kube-system"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    });
    create(&plane.client(), daemons).await?;
    fs::copy(plane.kubeconfig(), user.path(NEXT_CLUSTER))?;
    Ok(plane)
}

async fn check_only_kind_remains(plane: &ControlPlane) -> Result<()> {
    let daemons = api(&plane.client(), "apps/v1", "DaemonSet", Some("kube-system"));
    until("kindnet to want only the real node", async || {
        Ok(daemons.get("kindnet").await?.data["status"]["desiredNumberScheduled"] == 1)
    })
    .await?;
    let mut left = inventory(&plane.client()).await?;
    let kinds_own = ["Namespace default", "Namespace kube-", "Node control-plane", "Pod kindnet"];
    left.remove("Node looks-fake").context("a Node of no scenario was deleted")?;
    left.retain(|name, _| !kinds_own.iter().any(|own| name.starts_with(own)));
    ensure!(left.is_empty(), "these are left: {:?}", left.keys());
    Ok(())
}

pub async fn a_missing_program_or_engine_is_named_with_the_cure() -> Result<()> {
    User::new()?.expect("up --env kind", 2, "`kind` is not on the PATH").await?;
    let user = user_with_kind()?;
    user.expect("up --env kind --karpenter 1.14.0", 2, "`helm` is not on the PATH").await?;
    user.expect("run --env kind --dry-run", 0, "would be created").await?;
    fs::write(user.path(NO_ENGINE), "")?;
    user.expect("run --env kind --out out", 2, "start Docker or Podman").await?;
    check_nothing_remains(&user)
}

pub async fn anothers_cluster_is_neither_used_nor_deleted() -> Result<()> {
    let user = user_with_kind()?;
    fs::write(user.path(CLUSTER), "")?;
    user.expect("up --env kind", 2, "--allow-existing-cluster").await?;
    user.expect("down --env kind", 0, "so it stays").await?;
    ensure!(user.path(CLUSTER).exists());
    Ok(())
}

pub async fn a_cluster_that_the_release_kept_is_known_as_ours() -> Result<()> {
    let state = include_str!("../../../fixtures/formats/v1/state/kind.json");
    let stored: serde_json::Value = serde_json::from_str(state)?;
    let user = user_with_kind()?;
    fs::create_dir_all(user.path(STATE))?;
    fs::write(user.path(STATE).join("state.json"), state)?;
    let authority = stored["ca_pem"].as_str().context("no authority")?;
    fs::write(user.path(CLUSTER), kubeconfig("https://127.0.0.1:1", authority, "token"))?;
    user.expect("down --env kind", 0, "Deleting the kind cluster").await?;
    check_nothing_remains(&user)
}

pub async fn an_interrupted_or_killed_creation_leaves_nothing() -> Result<()> {
    for signal in [Signal::INT, Signal::KILL] {
        let user = user_with_kind()?;
        let mut up = user.command("up --env kind").spawn()?;
        until("the creation to begin", async || Ok(user.path(CLUSTER).exists())).await?;
        kill_process(
            up.id().and_then(|id| Pid::from_raw(id.cast_signed())).context("it ended")?,
            signal,
        )?;
        ensure!(!up.wait().await?.success());
        if signal == Signal::KILL {
            user.expect("down --env kind", 0, "Deleting the kind cluster").await?;
        }
        check_nothing_remains(&user)?;
        user.expect("down --env kind", 0, "There is no kind cluster").await?;
    }
    Ok(())
}

pub async fn a_run_deletes_only_a_cluster_that_it_created() -> Result<()> {
    let user = user_with_kind()?;
    let plane = next_cluster(&user, &Setup::default()).await?;
    let run = "run join::one_node --env kind --out out";
    user.expect(run, 0, "Deleting the kind cluster").await?;
    check_nothing_remains(&user)?;

    user.expect("up --env kind", 0, "Starting control-plane").await?;
    user.expect(run, 0, "HELD").await?;
    ensure!(user.path(CLUSTER).exists());
    check_only_kind_remains(&plane).await?;

    // The user has since made a cluster of the same name.
    fs::write(user.path(CLUSTER), kubeconfig(&plane.url(), &other_authority()?, "token"))?;
    user.expect("down --env kind", 0, "so it stays").await?;

    fs::copy(plane.kubeconfig(), user.path(CLUSTER))?;
    let pools = api(&plane.client(), "karpenter.sh/v1", "NodePool", None);
    let mut spec = plumbline_fixtures::on_demand().spec_over(None);
    spec["template"]["spec"]["nodeClassRef"] = json!({"group": "a.test", "kind": "A", "name": "a"});
    let pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "mine"}, "spec": spec});
    pools.create(&Default::default(), &serde_json::from_value(pool)?).await?;
    user.expect("up --env kind --allow-existing-cluster", 2, "the NodePool mine of its own").await
}

fn other_authority() -> Result<String> {
    Ok(plumbline_tls::ServerCertificate::generate("other cluster", &["127.0.0.1"])?.ca_pem)
}

pub async fn a_chart_is_installed_with_a_route_to_the_fake_aws() -> Result<()> {
    let user = user_with_kind()?;
    user.install("helm", &on_path("helm").context("helm is not on the PATH")?)?;
    let plane = next_cluster(&user, &Setup { rbac: true, ..Setup::default() }).await?;
    plumbline_loopback_aws::write_chart(&user.path("settings/chart"))?;
    fs::write(user.path("settings/mine.yaml"), "kind: {helm: {chart: chart}}")?;

    let run = "run join::one_node finalizers::delete_pool --env settings/mine.yaml --out out";
    tokio::select! {
        outcome = user.expect(run, 0, "HELD") => outcome?,
        Err(error) = play_kubelet(&user, &plane) => return Err(error),
    }
    ensure!(histories(&user.path("out"))?.contains("CreateFleet"));
    check_only_kind_remains(&plane).await?;
    check_nothing_remains(&user)
}

/// Runs each of the controller's pods as a process, which knows AWS only by the pod's variables.
async fn play_kubelet(user: &User, plane: &ControlPlane) -> Result<Infallible> {
    let pods = Api::<Pod>::namespaced(plane.client(), "kube-system");
    let controllers = kube::api::ListParams::default().labels("app.kubernetes.io/name=karpenter");
    loop {
        let mut found = None;
        until("a controller's pod", async || {
            found = pods.list(&controllers).await?.items.pop();
            Ok(found.is_some())
        })
        .await?;
        let pod = found.context("no pod")?;
        let container = &pod.spec.as_ref().context("no spec")?.containers[0];
        let variables =
            container.env.iter().flatten().filter_map(|it| Some((&it.name, it.value.as_ref()?)));
        let _process = Launch::new(env::current_exe()?, Output::File(user.path("pod.log")))
            .arguments([AS_REFERENCE])
            .variables(variables)
            .variables([("KUBECONFIG", plane.kubeconfig())])
            .start()
            .await?;
        let status = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
        pods.patch_status(&pod.name_any(), &PatchParams::default(), &Patch::Merge(status)).await?;
        until("the pod to go", async || Ok(pods.get_opt(&pod.name_any()).await?.is_none())).await?;
    }
}

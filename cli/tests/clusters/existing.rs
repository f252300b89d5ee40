use std::{fs, sync::Arc};

use anyhow::{Result, ensure};
use plumbline_control_plane::{Binaries, ControlPlane, Setup, kubeconfig};
use plumbline_fixtures as fixtures;
use plumbline_history::Recorder;
use plumbline_local::{
    AutoscalerChoice, Cluster, Fakes, LoadedOptions, Options, RunningController, start_as_process,
};
use plumbline_world::{ControllerSettings, Progress, SandboxRequest};
use serde_json::{Value, json};

use crate::user::{User, api, create, histories, inventory, until};

const OURS: &str = "--env mine.yaml --karpenter reference";

/// A cluster where the autoscaler runs, and its owner's pool and class.
pub async fn running_cluster(
    user: &User,
    rbac: bool,
    autoscaler: AutoscalerChoice,
) -> Result<(Box<dyn RunningController>, Fakes, ControlPlane)> {
    let (quiet, settings): (Progress, _) = (Arc::new(|_| ()), ControllerSettings::DEFAULT);
    let loaded = LoadedOptions::load(&Options { autoscaler, ..Options::default() }, &quiet)?;
    let setup = Setup { crds: loaded.crds(&settings)?.clone(), rbac, ..Setup::default() };
    let plane = ControlPlane::start_with(&Binaries::ensure(&|_| ()).await?, &setup).await?;
    let (client, url, ca_pem) = (plane.client(), plane.url(), plane.ca_pem().to_owned());
    let cluster =
        Cluster { client: client.clone(), url, ca_pem, scope: "shop".into(), shared: false };
    let request =
        SandboxRequest { recorder: Recorder::unsaved(), folder: user.path("theirs"), settings };
    let (controller, fakes) = start_as_process(&loaded, cluster, request).await?;

    let mut class = fakes.scope.node_class.clone();
    class["metadata"] = json!({"name": "bystander"});
    create(&client, class).await?;
    let mut spec = fixtures::on_demand().spec_over(None);
    spec["template"]["spec"]["nodeClassRef"] =
        json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "bystander"});
    let metadata = json!({"name": "bystander"});
    create(&client, json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": metadata, "spec": spec})).await?;
    fs::copy(plane.kubeconfig(), user.path("kubeconfig"))?;
    fs::write(user.path("mine.yaml"), "existing: {simulated: true, cpu_limit: 12}")?;
    Ok((controller, fakes, plane))
}

async fn objects(client: &kube::Client, api_version: &str, kind: &str) -> Result<Vec<Value>> {
    let listed = api(client, api_version, kind, None).list(&Default::default()).await?;
    Ok(listed.into_iter().map(|object| object.data).collect())
}

pub async fn scenarios_leave_a_bystander_and_nothing_else() -> Result<()> {
    let user = User::new()?;
    let (_controller, _fakes, plane) = running_cluster(&user, false, Default::default()).await?;
    let client = plane.client();
    let mut workload = fixtures::workload("bystander").manifest();
    workload["metadata"]["namespace"] = "shop".into();
    create(&client, workload).await?;
    until("the bystander to run on an initialized node", async || {
        let (pods, claims) = (objects(&client, "v1", "Pod").await?, inventory(&client).await?);
        let initialized = claims.values().any(|it| it[1]["karpenter.sh/initialized"] == "true");
        Ok(initialized && pods.iter().any(|pod| pod["status"]["phase"] == "Running"))
    })
    .await?;
    let before = inventory(&client).await?;

    user.expect(&format!("run --dry-run {OURS}"), 0, "start from the NodePool bystander").await?;
    user.expect("run --dry-run --env mine.yaml", 2, "give --karpenter VERSION").await?;
    let run = format!("run finalizers::delete_pool --out out --allow-existing-cluster {OURS}");
    let our_pool_is_fenced = until("a pool with a taint and a limit", async || {
        Ok(objects(&client, "karpenter.sh/v1", "NodePool").await?.iter().any(|pool| {
            pool["spec"]["limits"]["cpu"] == "12"
                && pool["spec"]["template"]["spec"]["taints"][0]["key"] == "plumbline.test/scope"
        }))
    });
    tokio::try_join!(user.expect(&run, 0, "HELD"), our_pool_is_fenced)?;
    user.expect(&format!("down {OURS}"), 0, "Removing what scenarios left").await?;

    assert_eq!(inventory(&client).await?, before);
    let recorded = histories(&user.path("out"))?;
    ensure!(recorded.contains("-pool") && !recorded.contains("bystander"), "{recorded}");
    Ok(())
}

pub async fn a_cluster_is_not_reached_without_the_flag_or_by_a_wrong_context() -> Result<()> {
    let user = User::new()?;
    user.expect("up --env existing", 2, "cannot read the kubeconfig").await?;
    fs::write(user.path("kubeconfig"), "users: [{user: {token: hunter2}}")?;
    user.expect("up --env existing", 2, "not valid; `kubectl config view` says why").await?;

    let server = std::net::TcpListener::bind("127.0.0.1:0")?;
    server.set_nonblocking(true)?;
    fs::write(
        user.path("kubeconfig"),
        kubeconfig(&format!("https://{}", server.local_addr()?), "", "token"),
    )?;
    user.expect("run --env existing --out out", 2, "agree with --allow-existing-cluster").await?;
    user.expect("up --env existing --context prod", 2, "takes one of: plumbline").await?;
    fs::create_dir(user.path("settings"))?;
    for path in ["../kubeconfig", "~/kubeconfig"] {
        fs::write(user.path("settings/mine.yaml"), format!("existing: {{kubeconfig: {path}}}"))?;
        user.expect("up --env settings/mine.yaml", 2, "context `plumbline`").await?;
    }
    ensure!(server.accept().is_err(), "the cluster was reached");
    Ok(())
}

pub async fn a_user_who_could_not_clean_up_is_refused() -> Result<()> {
    let user = User::new()?;
    let (_controller, _fakes, plane) = running_cluster(&user, true, Default::default()).await?;
    let (group, metadata) = ("rbac.authorization.k8s.io", json!({"name": "maker"}));
    let verbs = ["get", "list", "watch", "create", "update", "patch"];
    let rules = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": verbs}]);
    let role = json!({"apiVersion": format!("{group}/v1"), "kind": "ClusterRole", "metadata": metadata, "rules": rules});
    create(&plane.client(), role).await?;
    let binding = json!({
        "apiVersion": format!("{group}/v1"),
        "kind": "ClusterRoleBinding",
        "metadata": metadata,
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "maker"},
        "subjects": [{"apiGroup": group, "kind": "User", "name": "maker"}],
    });
    create(&plane.client(), binding).await?;
    let mut access: Value = serde_json::from_slice(&fs::read(plane.kubeconfig())?)?;
    access["users"][0]["user"]["as"] = "maker".into();
    fs::write(user.path("kubeconfig"), access.to_string())?;
    user.expect(
        &format!("up --allow-existing-cluster {OURS}"),
        2,
        "may not delete namespaces, delete nodes",
    )
    .await
}

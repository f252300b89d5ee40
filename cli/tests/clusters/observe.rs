//! `collect` and `watch`, on a cluster with a bystander's workload.

use std::{
    fs,
    io::Write,
    path::Path,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use kube::{Client, ResourceExt, api::Patch};
use plumbline_api_proxy::ApiProxy;
use plumbline_control_plane::{ControlPlane, kubeconfig};
use plumbline_fault_board::FaultBoard;
use plumbline_fixtures as fixtures;
use plumbline_history::{Event, Recorder};
use plumbline_local::{AutoscalerChoice, Release};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::process::Child;

use crate::{
    existing::running_cluster,
    kubelet,
    user::{User, api, create, until},
};

const RBAC: &str = "rbac.authorization.k8s.io";
const SECRETS: [&str; 5] =
    ["in-an-env", "in-an-arg", "in-an-annotation", "in-user-data", "in-its-env"];

/// The release in `PLUMBLINE_KARPENTER`, or else the built-in one.
fn autoscaler() -> Result<AutoscalerChoice> {
    let release = std::env::var_os("PLUMBLINE_KARPENTER").map(Release::open).transpose()?;
    Ok(release.map(AutoscalerChoice::Karpenter).unwrap_or_default())
}

/// The ClusterRole of the docs.
fn documented_role() -> Result<Value> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/reference/collect-and-watch.md");
    let page = fs::read_to_string(page)?;
    let yaml = page.split("```yaml").nth(1).and_then(|rest| rest.split("```").next());
    Ok(serde_saphyr::from_str(yaml.context("the page has no YAML")?)?)
}

/// Gives the user this role alone, and a kubeconfig that leads through the proxy.
async fn restrict(user: &User, plane: &ControlPlane, proxy: &ApiProxy, role: Value) -> Result<()> {
    let (client, name) = (plane.client(), role["metadata"]["name"].clone());
    create(&client, role).await?;
    let binding = json!({
        "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRoleBinding", "metadata": {"name": name},
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": name},
        "subjects": [{"apiGroup": RBAC, "kind": "User", "name": name}],
    });
    create(&client, binding).await?;
    let mut access: Value =
        serde_json::from_str(&kubeconfig(&proxy.url(), proxy.ca_pem(), proxy.token()))?;
    access["users"][0]["user"]["as"] = name;
    Ok(fs::write(user.path("kubeconfig"), access.to_string())?)
}

/// A proxy, and every write that is tried through it.
async fn proxy(plane: &ControlPlane) -> Result<(ApiProxy, Arc<Mutex<Vec<String>>>)> {
    let (recorder, writes) = (Recorder::unsaved(), Arc::new(Mutex::new(Vec::new())));
    let heard = writes.clone();
    recorder.listen(move |record| {
        if let Event::ApiWrite(write) = &record.event {
            heard.lock().unwrap().push(write.resource.clone());
        }
    });
    let faults = FaultBoard::new(recorder.clone());
    Ok((ApiProxy::start(plane.client(), recorder, faults).await?, writes))
}

/// A Deployment without Plumbline's label, whose budget selects it by an expression.
async fn deploy(client: &Client) -> Result<()> {
    let mut workload = fixtures::workload("checkout").manifest();
    let labels = json!({"acme.example/app": "checkout"});
    workload["metadata"] = json!({"name": "checkout", "namespace": "shop"});
    workload["spec"]["selector"] = json!({"matchLabels": labels});
    let pod = &mut workload["spec"]["template"];
    pod["metadata"] = json!({"labels": labels, "annotations": {"note": "in-an-annotation"}});
    pod["spec"]["containers"][0]["env"] = json!([{"name": "A", "value": "in-an-env"}]);
    pod["spec"]["containers"][0]["args"] = json!(["in-an-arg"]);
    create(client, workload).await?;
    let expression = json!({"key": "acme.example/app", "operator": "In", "values": ["checkout"]});
    let spec = json!({"maxUnavailable": 0, "selector": {"matchExpressions": [expression]}});
    let metadata = json!({"name": "checkout", "namespace": "shop"});
    let budget = json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec});
    create(client, budget).await
}

/// The name of the claim, once the workload runs on its Node.
async fn joined(client: &Client) -> Result<String> {
    let (claims, pods) =
        (api(client, "karpenter.sh/v1", "NodeClaim", None), api(client, "v1", "Pod", Some("shop")));
    let all = Default::default();
    until("the workload to run on an initialized node", async || {
        let is_ready = |it: &Value| it["type"] == "Ready" && it["status"] == "True";
        let is_ready = |it: &kube::api::DynamicObject| {
            it.data["status"]["conditions"].as_array().is_some_and(|all| all.iter().any(is_ready))
        };
        Ok(claims.list(&all).await?.iter().any(is_ready)
            && pods.list(&all).await?.iter().any(is_ready))
    })
    .await?;
    Ok(claims.list(&all).await?.items[0].name_any())
}

/// It prints to the file `said`.
async fn start_watch(user: &User, flags: &str) -> Result<Child> {
    let said = fs::File::create(user.path("said"))?;
    let mut command = user.command(&format!("watch {flags}"));
    let watch = command.stdout(said.try_clone()?).stderr(said).spawn()?;
    until_said(user, "Watching Karpenter v1.14.0").await?;
    Ok(watch)
}

async fn until_said(user: &User, words: &str) -> Result<()> {
    let said = || fs::read_to_string(user.path("said"));
    until(words, async || Ok(said()?.contains(words))).await.context(said()?)
}

/// The names and contents of all files.
fn text_of(folder: &Path) -> Result<String> {
    let mut text = String::new();
    for entry in fs::read_dir(folder)? {
        let (name, path) = entry.map(|it| (it.file_name(), it.path()))?;
        text += &name.to_string_lossy();
        text += &if path.is_dir() { text_of(&path)? } else { fs::read_to_string(path)? };
    }
    Ok(text)
}

fn json_of(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// What `check` concludes, without the names.
async fn conclusions(user: &User, folder: &str) -> Result<Value> {
    let check = format!("check {folder} --deletion-limit 2s --format json");
    let answer: Value = serde_json::from_slice(&user.command(&check).output().await?.stdout)?;
    ensure!(answer["read"]["unread_lines"] == 0, "{answer:#}");
    let each = |list: &str, keys: [&str; 2]| {
        let items = answer[list].as_array().into_iter().flatten();
        Vec::from_iter(items.map(|item| keys.map(|key| item[key].clone())))
    };
    let (findings, troubles) =
        (each("findings", ["invariant", "verdict"]), each("troubles", ["kind", "kind"]));
    Ok(json!([answer["verdict"], answer["autoscaler"], findings, troubles]))
}

pub async fn a_blocked_drain_is_watched_and_collected_without_a_write() -> Result<()> {
    let user = User::new()?;
    let (_controller, _fakes, plane) = running_cluster(&user, true, autoscaler()?).await?;
    let client = plane.client();
    let variables = json!([{"name": "HTTPS_PROXY", "value": "in-its-env"}]);
    kubelet::start(&client, user.path("theirs"), variables).await?;
    let user_data = Patch::Merge(json!({"spec": {"userData": "#!/bin/bash\necho in-user-data"}}));
    let classes = api(&client, "karpenter.k8s.aws/v1", "EC2NodeClass", None);
    classes.patch("bystander", &Default::default(), &user_data).await?;
    let (proxy, writes) = proxy(&plane).await?;
    restrict(&user, &plane, &proxy, documented_role()?).await?;

    let mut watch = start_watch(&user, "--out watched --deletion-limit 2s").await?;
    deploy(&client).await?;
    let claim = joined(&client).await?;
    api(&client, "karpenter.sh/v1", "NodeClaim", None).delete(&claim, &Default::default()).await?;
    until_said(&user, &format!("VIOLATED deletion-completes: {claim} was still there")).await?;
    let failure = json!({"level": "ERROR", "time": Timestamp::now(), "logger": "controller", "message": "a new failure"});
    let mut log = fs::File::options().append(true).open(user.path("theirs/controller.log"))?;
    log.write_all(format!("{failure}\n").as_bytes())?;
    until_said(&user, "a new failure").await?;
    user.expect("collect --out plain", 0, "Next: plumbline check plain").await?;
    user.expect("collect --anonymize --out masked", 0, "Names are replaced").await?;
    kill_process(
        watch.id().and_then(|id| Pid::from_raw(id as i32)).context("it ended")?,
        Signal::INT,
    )?;
    assert_eq!(watch.wait().await?.code(), Some(1));

    assert_eq!(*writes.lock().unwrap(), [""; 0]);
    let access = kube::config::Kubeconfig::read_from(user.path("kubeconfig"))?;
    let theirs = kube::Config::from_custom_kubeconfig(access, &Default::default()).await?;
    ensure!(deploy(&theirs.try_into()?).await.is_err(), "the role allows a write");
    assert_eq!(*writes.lock().unwrap(), ["deployments"], "the proxy sees a write that is tried");

    let report = json_of(&user.path("watched/report.json"))?;
    let scenario = &report["scenarios"][0];
    let findings = scenario["findings"].as_array().context("no findings")?.iter();
    let violated = findings.filter(|it| it["verdict"] == "violated").map(|it| &it["invariant"]);
    assert_eq!(Vec::from_iter(violated), ["deletion-completes"]);
    ensure!(report["phases"].to_string().contains("registration"), "{}", report["phases"]);
    assert_eq!(
        scenario["timings"]["nodes"]
            .as_array()
            .map(|all| all.iter().any(|it| it["node"] == "managed")),
        Some(false)
    );
    assert_eq!(scenario["timings"]["workloads"][0]["name"], "shop/checkout");
    assert_eq!((&scenario["cut_short"], &scenario["reason"]), (&json!(false), &Value::Null));
    ensure!(scenario["troubles"].to_string().contains("a new failure"), "{}", scenario["troubles"]);
    user.expect("check watched", 1, "deletion-completes").await?;

    let [watched, plain, masked] = ["watched", "plain", "masked"].map(|it| text_of(&user.path(it)));
    let (watched, plain, masked) = (watched?, plain?, masked?);
    ensure!(watched.contains("launched nodeclaim"), "the log was not followed");
    for secret in SECRETS {
        ensure!(
            [&watched, &plain, &masked].iter().all(|it| !it.contains(secret)),
            "{secret} leaked"
        );
    }
    for kept in [kubelet::LAST_WORDS, "launched nodeclaim", "PodDisruptionBudget", "EC2NodeClass"] {
        ensure!(plain.contains(kept) && masked.contains(kept), "{kept} is missing");
    }
    let node = &scenario["timings"]["nodes"][0];
    let names = [&node["claim"], &node["node"], &node["instance"]].map(Value::as_str);
    for name in names.into_iter().flatten().chain(["shop", "checkout", "acme", "bystander"]) {
        ensure!(plain.contains(name) && !masked.contains(name), "{name} was not renamed");
    }
    // Only the time of capture shows that the deletion is late.
    let concluded = conclusions(&user, "plain").await?;
    ensure!(concluded.to_string().contains(r#"["deletion-completes","violated"]"#), "{concluded}");
    // What is worth telling depends on that time too, and the two were taken one after the other.
    let later = json!(Timestamp::now() + fixtures::mins(5));
    for path in ["plain", "masked"].map(|folder| user.path(folder).join("collection.json")) {
        let mut collection = json_of(&path)?;
        collection["captured"] = later.clone();
        fs::write(path, collection.to_string())?;
    }
    assert_eq!(conclusions(&user, "masked").await?, conclusions(&user, "plain").await?);
    Ok(())
}

pub async fn a_missing_permission_narrows_the_result_and_is_named() -> Result<()> {
    let user = User::new()?;
    let (_controller, _fakes, plane) = running_cluster(&user, true, autoscaler()?).await?;
    kubelet::start(&plane.client(), user.path("theirs"), json!([])).await?;
    deploy(&plane.client()).await?;
    joined(&plane.client()).await?;
    user.expect("watch --for 1s --out whole", 0, "HELD").await?;

    let mut role = documented_role()?;
    let rules = role["rules"].as_array_mut().context("no rules")?;
    rules.retain(|rule| {
        rule["resources"] != json!(["pods/log"]) && rule["apiGroups"] != json!(["policy"])
    });
    rules
        .iter_mut()
        .filter(|it| it["apiGroups"] == json!(["apps"]))
        .for_each(|it| it["verbs"] = json!(["list"]));
    let (proxy, _) = proxy(&plane).await?;
    restrict(&user, &plane, &proxy, role).await?;
    let (log, budgets) =
        ("no permission to get pods/log in kube-system", "poddisruptionbudgets.policy");

    user.expect("watch --for 1s --out narrow", 3, log).await?;
    let scenario = json_of(&user.path("narrow/report.json"))?["scenarios"][0].take();
    for named in [log, budgets, "list and watch deployments.apps"] {
        ensure!(scenario["reason"].to_string().contains(named), "{}", scenario["reason"]);
    }
    ensure!(scenario["findings"].to_string().contains("has joined"), "{}", scenario["findings"]);

    user.expect("collect --out evidence", 0, log).await?;
    user.expect("collect --out evidence", 0, budgets).await?;
    user.expect("check evidence", 3, budgets).await?;
    user.expect("check evidence", 3, "instance-joins").await?;
    user.expect("collect --out narrow", 2, "no part of a collection").await?;
    user.expect("collect --context prod --out x", 2, "takes one of: plumbline").await?;
    user.expect("watch --for 5 --out x", 2, "has no unit").await
}

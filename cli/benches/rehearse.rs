//! Times `plumbline rehearse` on a made-up dump with 50 nodes, 10 pools and 200 workloads, or a
//! multiple of that.
//!
//!     cargo bench --bench rehearse -- MULTIPLE --upgrade-from DIR --karpenter DIR

use std::{env, fs, process::Command, time::Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

const ZONES: [&str; 3] = ["eu-west-1a", "eu-west-1b", "eu-west-1c"];
const IMAGE: &str = "ami-0123456789abcdef0";

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1).filter(|argument| argument != "--bench");
    let Some(multiple) = arguments.next() else {
        eprintln!("give a multiple such as 1, and then the flags of `plumbline rehearse`");
        return Ok(());
    };
    let multiple: usize =
        multiple.parse().context("the first argument is a multiple, such as 1")?;
    let (nodes, pools, workloads) = (50 * multiple, 10 * multiple, 200 * multiple);

    let mut items = vec![class(), daemon_set()];
    items.extend((0..pools).map(pool));
    items.extend((0..nodes).map(|number| claim(number, number % pools)));
    items.extend((0..workloads).flat_map(|number| workload(number, number % pools)));
    let folder = tempfile::tempdir()?;
    let dump = folder.path().join("cluster.yaml");
    fs::write(&dump, serde_saphyr::to_string(&json!({"kind": "List", "items": items}))?)?;

    let (mut command, start) = (Command::new(env!("CARGO_BIN_EXE_plumbline")), Instant::now());
    let status = command.arg("rehearse").arg(dump).args(arguments).status()?;
    let seconds = start.elapsed().as_secs();
    println!("{nodes} nodes, {pools} pools, {workloads} workloads: {seconds} s, {status}");
    Ok(())
}

fn object(api_version: &str, kind: &str, metadata: Value, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn class() -> Value {
    let tagged = json!([{"tags": {"karpenter.sh/discovery": "prod"}}]);
    let spec = json!({
        "role": "nodes",
        "amiFamily": "AL2023",
        "amiSelectorTerms": [{"id": IMAGE}],
        "subnetSelectorTerms": tagged,
        "securityGroupSelectorTerms": tagged,
    });
    let mut class =
        object("karpenter.k8s.aws/v1", "EC2NodeClass", json!({"name": "default"}), spec);
    let architecture = json!({"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]});
    class["status"] = json!({
        "subnets": ZONES.map(|zone| json!({"id": format!("subnet-{zone}"), "zone": zone})),
        "securityGroups": [{"id": "sg-0123"}],
        "amis": [{"id": IMAGE, "requirements": [architecture]}],
    });
    class
}

fn claim_spec() -> Value {
    json!({
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [
            {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]},
            {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
        ],
    })
}

fn pool(number: usize) -> Value {
    let spec = json!({"template": {"spec": claim_spec()}});
    object("karpenter.sh/v1", "NodePool", json!({"name": format!("team-{number}")}), spec)
}

fn claim(number: usize, pool: usize) -> Value {
    let (name, zone) = (format!("node-{number}"), ZONES[number % ZONES.len()]);
    let labels = json!({
        "karpenter.sh/nodepool": format!("team-{pool}"),
        "karpenter.sh/capacity-type": "on-demand",
        "karpenter.k8s.aws/instance-category": "m",
        "kubernetes.io/arch": "amd64",
        "node.kubernetes.io/instance-type": "m5.xlarge",
        "topology.kubernetes.io/zone": zone,
    });
    let mut claim = object(
        "karpenter.sh/v1",
        "NodeClaim",
        json!({"name": name, "labels": labels}),
        claim_spec(),
    );
    claim["status"] = json!({
        "providerID": format!("aws:///{zone}/i-0a{number:015x}"),
        "imageID": IMAGE,
        "capacity": {"cpu": "4", "memory": "15Gi", "pods": "58"},
        "allocatable": {"cpu": "3920m", "memory": "14Gi", "pods": "58"},
    });
    claim
}

fn pods(name: &str, mut spec: Value, cpu: &str) -> Value {
    spec["containers"] = json!([{"name": name, "resources": {"requests": {"cpu": cpu}}}]);
    let labels = json!({"app": name});
    json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}})
}

fn daemon_set() -> Value {
    let spec = pods("agent", json!({"tolerations": [{"operator": "Exists"}]}), "50m");
    object("apps/v1", "DaemonSet", json!({"name": "agent", "namespace": "kube-system"}), spec)
}

/// Two replicas, and a budget.
fn workload(number: usize, pool: usize) -> [Value; 2] {
    let (name, team) = (format!("app-{number}"), format!("team-{pool}"));
    let metadata = json!({"name": name, "namespace": team});
    let mut spec = pods(&name, json!({"nodeSelector": {"karpenter.sh/nodepool": team}}), "300m");
    spec["replicas"] = 2.into();
    let budget = json!({"selector": spec["selector"], "maxUnavailable": 1});
    [
        object("apps/v1", "Deployment", metadata.clone(), spec),
        object("policy/v1", "PodDisruptionBudget", metadata, budget),
    ]
}

//! A user's cluster in eu-west-1, as kubectl would dump it.

use serde_json::{Value, json};

use crate::command::User;

const ZONE: &str = "eu-west-1b";

pub fn class() -> Value {
    let tagged = json!([{"tags": {"karpenter.sh/discovery": "${CLUSTER_NAME}"}}]);
    let architecture = json!({"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]});
    json!({
        "apiVersion": "karpenter.k8s.aws/v1",
        "kind": "EC2NodeClass",
        "metadata": {"name": "default"},
        "spec": {
            "role": "nodes-${CLUSTER_NAME}",
            "amiSelectorTerms": [{"alias": "al2023@latest"}],
            "subnetSelectorTerms": tagged,
            "securityGroupSelectorTerms": tagged,
        },
        "status": {
            "subnets": [{"id": "subnet-0b", "zone": ZONE, "zoneID": "euw1-az2"}],
            "securityGroups": [{"id": "sg-0b", "name": "nodes"}],
            "amis": [{"id": "ami-0b", "name": "al2023", "requirements": [architecture]}],
        },
    })
}

pub fn pool(name: &str) -> Value {
    let requirement = |key, value| json!({"key": key, "operator": "In", "values": [value]});
    json!({
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": name},
        "spec": {"template": {"spec": {
            "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
            "requirements": [
                requirement("node.kubernetes.io/instance-type", "m7i.large"),
                requirement("karpenter.sh/capacity-type", "on-demand"),
            ],
            "startupTaints": [{"key": "example.com/agent-not-ready", "effect": "NoSchedule"}],
        }}},
    })
}

/// Named after its pool, with `-1`.
pub fn claim(pool_name: &str) -> Value {
    let resources = json!({"cpu": "2", "memory": "7Gi", "pods": "29"});
    json!({
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodeClaim",
        "metadata": {"name": format!("{pool_name}-1"), "labels": {
            "karpenter.sh/nodepool": pool_name,
            "karpenter.sh/capacity-type": "on-demand",
            "kubernetes.io/arch": "amd64",
            "node.kubernetes.io/instance-type": "m7i.large",
            "topology.kubernetes.io/zone": ZONE,
        }},
        "spec": pool(pool_name)["spec"]["template"]["spec"],
        "status": {
            "providerID": format!("aws:///{ZONE}/i-0a{:015x}", pool_name.bytes().fold(0_u32, |sum, it| sum.wrapping_mul(31).wrapping_add(it.into()))),
            "nodeName": format!("{pool_name}.eu-west-1.compute.internal"),
            "imageID": "ami-0b",
            "capacity": resources,
            "allocatable": resources,
        },
    })
}

/// One replica in the namespace `shop`, on the pool of the same name.
pub fn workload(name: &str) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "shop"},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {
            "metadata": {"labels": {"app": name}},
            "spec": {
                "nodeSelector": {"karpenter.sh/nodepool": name},
                "containers": [{"name": "app", "image": "app", "env": [{"name": "KEY", "value": "hunter2-hunter2"}]}],
            },
        }},
    })
}

pub fn budget(workload: &str, max_unavailable: u32) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": workload, "namespace": "shop"},
        "spec": {"maxUnavailable": max_unavailable, "selector": {"matchLabels": {"app": workload}}},
    })
}

/// The class, and for each name a pool, its node and its workload.
pub fn teams(names: &[&str]) -> Vec<Value> {
    let teams = names.iter().flat_map(|name| [pool(name), claim(name), workload(name)]);
    teams.chain([class()]).collect()
}

pub fn with(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

/// Merges the patch into the object of this kind and name.
pub fn edit(items: &mut [Value], kind: &str, name: &str, patch: Value) {
    let object = items.iter_mut().find(|it| it["kind"] == kind && it["metadata"]["name"] == name);
    json_patch::merge(object.unwrap(), &patch);
}

pub fn relabelled(pool: Value) -> Value {
    with(pool, json!({"spec": {"template": {"metadata": {"labels": {"revision": "2"}}}}}))
}

impl User {
    pub fn write_list(&self, name: &str, items: &[Value]) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        self.write(name, &serde_saphyr::to_string(&list).unwrap());
    }

    pub fn rehearsal(&self) -> Value {
        serde_json::from_str::<Value>(&self.read("out/report.json")).unwrap()["rehearsal"].take()
    }
}

/// These fields of each entry of a list.
pub fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |entry: &Value| Value::from_iter(fields.iter().map(|field| entry[field].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}

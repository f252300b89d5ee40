//! Keeps of a workload what decides where its pods run and how they leave. No image, command,
//! variable or volume of the user's reaches a cluster.

use plumbline_evidence::is_kept_annotation;
use plumbline_fixtures::IMAGE;
use serde_json::{Map, Value, json};

use super::Kind;

const WORKLOAD: [&str; 7] = [
    "replicas",
    "selector",
    "strategy",
    "updateStrategy",
    "minReadySeconds",
    "podManagementPolicy",
    "serviceName",
];
const POD: [&str; 9] = [
    "nodeName",
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "priorityClassName",
    "terminationGracePeriodSeconds",
    "hostNetwork",
    "resources",
];

/// Volumes and devices are named in these annotations, since the pods no longer have them.
impl super::Manifest {
    pub(crate) const HAD_VOLUMES: &str = "plumbline.test/had-volume-claims";
    pub(crate) const HAD_DEVICES: &str = "plumbline.test/had-resource-claims";
}

pub fn manifest(kind: Kind, mut body: Value) -> Value {
    let spec = &body["spec"];
    let (pod, reduced) = match kind {
        Kind::Pod => (spec, pod_spec(spec)),
        _ if kind.makes_pods() => {
            let (template, mut reduced) = (&spec["template"], only(spec, &WORKLOAD));
            reduced["template"] = json!({
                "metadata": metadata(&template["metadata"], &["labels"]),
                "spec": pod_spec(&template["spec"]),
            });
            (&template["spec"], reduced)
        }
        _ => (&Value::Null, spec.clone()),
    };
    let is_claim =
        |it: &Value| !it["persistentVolumeClaim"].is_null() || !it["ephemeral"].is_null();
    let has_volumes =
        list(&pod["volumes"]).any(is_claim) || list(&spec["volumeClaimTemplates"]).count() > 0;
    let has_devices = list(&pod["resourceClaims"]).count() > 0;

    let kept = ["name", "labels", "ownerReferences", "creationTimestamp", "deletionTimestamp"];
    body["metadata"] = metadata(&body["metadata"], &kept);
    for (key, applies) in
        [(super::Manifest::HAD_VOLUMES, has_volumes), (super::Manifest::HAD_DEVICES, has_devices)]
    {
        if applies {
            body["metadata"]["annotations"][key] = "true".into();
        }
    }
    if !reduced.is_null() {
        body["spec"] = reduced;
    }
    body
}

/// Those of these fields that are set.
pub fn only(object: &Value, keys: &[&str]) -> Value {
    let set = keys.iter().filter(|key| !object[key].is_null());
    set.map(|&key| (key.to_owned(), object[key].clone())).collect::<Map<_, _>>().into()
}

fn metadata(whole: &Value, keys: &[&str]) -> Value {
    let mut annotations = whole["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, _| is_kept_annotation(key));
    let mut kept = only(whole, keys);
    kept["annotations"] = annotations.into();
    kept
}

fn pod_spec(whole: &Value) -> Value {
    let mut spec = only(whole, &POD);
    spec["automountServiceAccountToken"] = false.into();
    for key in ["containers", "initContainers"] {
        spec[key] = list(&whole[key]).enumerate().map(|it| container(key, it, whole)).collect();
    }
    spec
}

fn container(key: &str, (index, whole): (usize, &Value), pod: &Value) -> Value {
    let mut container = only(whole, &["restartPolicy"]);
    container["name"] = format!("{}-{index}", key.to_lowercase()).into();
    container["image"] = IMAGE.into();
    container["resources"] = only(&whole["resources"], &["requests", "limits"]);
    let on_host = list(&whole["ports"]).filter_map(|port| {
        let by_network = port["containerPort"].as_u64().filter(|_| pod["hostNetwork"] == true);
        let number = port["hostPort"].as_u64().filter(|it| *it > 0).or(by_network)?;
        let protocol = port["protocol"].as_str().unwrap_or("TCP");
        Some(json!({"containerPort": number, "hostPort": number, "protocol": protocol}))
    });
    container["ports"] = on_host.collect();
    container
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

use plumbline_history::{Condition, Conditions, Kind, Meta, Owner, Shared, Status, keys};
use serde_json::Value;

use super::json::Lenient;
use crate::secrets::scrub;

pub fn meta(kind: Kind, metadata: &Value) -> Option<Meta> {
    let mut labels = metadata["labels"].texts();
    if let Some(provisioner) = labels.get(keys::PROVISIONER).cloned() {
        labels.entry(keys::NODE_POOL.into()).or_insert(provisioner);
    }
    let mut annotations = metadata["annotations"].texts();
    annotations.retain(|key, _| is_kept_annotation(key));
    let owner = |owner: &Value| Owner {
        kind: owner["kind"].text_or_empty(),
        name: owner["name"].text_or_empty(),
    };
    Some(Meta {
        name: full_name(Some(kind), metadata)?,
        uid: metadata["uid"].text_or_empty(),
        resource_version: None,
        created: metadata["creationTimestamp"].time(),
        created_is_inferred: false,
        deleting: metadata["deletionTimestamp"].time(),
        labels: Shared::new(labels),
        annotations: Shared::new(annotations),
        finalizers: metadata["finalizers"].items().iter().filter_map(Value::text).collect(),
        owners: metadata["ownerReferences"].items().iter().map(owner).collect(),
    })
}

/// Events give objects outside any namespace the namespace `default`.
pub fn full_name(kind: Option<Kind>, metadata: &Value) -> Option<String> {
    let name = metadata["name"].text()?;
    let namespaced = matches!(kind, None | Some(Kind::Pod | Kind::Workload | Kind::PodBudget));
    Some(match metadata["namespace"].text() {
        Some(namespace) if namespaced => format!("{namespace}/{name}"),
        _ => name,
    })
}

/// Those under `compatibility.` hold whole specs.
pub fn is_kept_annotation(key: &str) -> bool {
    ["karpenter.sh/", "karpenter.k8s.aws/", "plumbline.test/"]
        .iter()
        .any(|domain| key.starts_with(domain))
        || key == "controller.kubernetes.io/pod-deletion-cost"
}

pub fn conditions(status: &Value) -> Conditions {
    let entry = |condition: &Value| {
        let kind = condition["type"].as_str()?;
        let status = match condition["status"].text_or_empty().as_str() {
            "True" | "true" => Status::True,
            "False" | "false" => Status::False,
            _ => Status::Unknown,
        };
        let condition = Condition {
            status,
            reason: scrub(&condition["reason"].text_or_empty()),
            message: scrub(&condition["message"].text_or_empty()),
            since: condition["lastTransitionTime"].time(),
        };
        Some((kind.strip_prefix("Machine").unwrap_or(kind).to_owned(), condition))
    };
    Conditions(status["conditions"].items().iter().filter_map(entry).collect())
}

//! Pods, and the objects that decide how they may be moved.

use plumbline_history::{
    Meta, NodeRequirement, Pod, PodBudget, Selector, Shared, Status, VolumeAttachment, Workload,
    keys,
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    json::Lenient,
    meta::conditions,
    scheduling::{mounts_volume_claims, placement, requirements},
};

const DEFAULT_GRACE_SECONDS: i64 = 30;

pub fn pod(meta: Meta, manifest: &Value) -> Pod {
    let (spec, status) = (&manifest["spec"], &manifest["status"]);
    let conditions = conditions(status);
    let condition = |kind, status| conditions.get(kind).filter(|found| found.status == status);

    Pod {
        meta,
        node: spec["nodeName"].text(),
        phase: Deserialize::deserialize(&status["phase"]).unwrap_or_default(),
        ready: conditions.is_true("Ready"),
        unschedulable: condition("PodScheduled", Status::False)
            .is_some_and(|scheduled| scheduled.reason == "Unschedulable"),
        started: status["startTime"].time(),
        priority: spec["priority"].number().unwrap_or_default(),
        priority_class: spec["priorityClassName"].text(),
        grace_seconds: spec["terminationGracePeriodSeconds"]
            .number()
            .unwrap_or(DEFAULT_GRACE_SECONDS),
        deletion_grace_seconds: manifest["metadata"]["deletionGracePeriodSeconds"].number(),
        tolerates_disruption: spec["tolerations"].items().iter().any(tolerates_disruption),
        disruption_reason: condition("DisruptionTarget", Status::True)
            .map(|target| target.reason.clone()),
        mounts_volume_claims: mounts_volume_claims(spec),
        placement: placement(spec).map(Shared::new),
    }
}

fn tolerates_disruption(toleration: &Value) -> bool {
    let allows = |field: &str, value| toleration[field].text().is_none_or(|text| text == value);
    allows("effect", "NoSchedule")
        && allows("key", keys::DISRUPTED_TAINT)
        && (toleration["operator"] == "Exists" || toleration["value"].text().is_none())
}

pub fn workload(meta: Meta, spec: &Value) -> Workload {
    // The items of a list have no `kind`, and the API server gives every StatefulSet this field.
    let stateful = spec["podManagementPolicy"].is_string();
    Workload { meta, desired: spec["replicas"].number().unwrap_or(1), stateful }
}

pub fn budget(meta: Meta, spec: &Value, status: &Value) -> PodBudget {
    let selector = &spec["selector"];
    let by_labels = selector.is_object() && selector["matchExpressions"].items().is_empty();
    PodBudget {
        meta,
        match_labels: by_labels.then(|| selector["matchLabels"].texts()),
        selector: (spec.is_object() && !by_labels).then(|| whole_selector(selector)).flatten(),
        disruptions_allowed: status["disruptionsAllowed"].number().unwrap_or_default(),
        always_allows_unready: spec["unhealthyPodEvictionPolicy"] == "AlwaysAllow",
        desired_healthy: status["desiredHealthy"].number(),
    }
}

/// Absent if an expression cannot be read.
fn whole_selector(selector: &Value) -> Option<Selector> {
    if selector.is_null() {
        return Some(Selector::Nothing);
    }
    let labels = selector["matchLabels"].texts();
    let labels = labels.iter().map(|(key, value)| NodeRequirement::equal_to(key, value));
    let expressions = requirements(selector.get("matchExpressions")?)?;
    Some(Selector::AllOf(labels.chain(expressions).collect()))
}

pub fn attachment(meta: Meta, spec: &Value) -> VolumeAttachment {
    VolumeAttachment {
        meta,
        node: spec["nodeName"].text_or_empty(),
        volume: spec["source"]["persistentVolumeName"].text(),
    }
}

//! Nodes, and the objects of Karpenter's own API.

use plumbline_history::{Budget, Claim, Meta, Node, NodeClass, Pool, Shared, Taint};
use serde::Deserialize;
use serde_json::Value;

use super::{
    json::Lenient,
    meta::conditions,
    scheduling::{class_requirements, node_template, resources},
};
use crate::redaction::{distinct_name, distinct_provider_id};

pub fn claim(meta: Meta, spec: &Value, status: &Value) -> Claim {
    Claim {
        meta,
        conditions: conditions(status),
        provider_id: provider_id(status),
        node: status["nodeName"].as_str().and_then(distinct_name).map(str::to_owned),
        node_class: spec["nodeClassRef"]["name"]
            .text()
            .or_else(|| spec["machineTemplateRef"]["name"].text()),
        image: status["imageID"].text(),
        requests: Shared::new(spec["resources"]["requests"].texts()),
        startup_taints: taints(&spec["startupTaints"]),
        expire_after: spec["expireAfter"].duration(),
        termination_grace: spec["terminationGracePeriod"].duration(),
        last_pod_event: status["lastPodEventTime"].time(),
        capacity: resources(&status["capacity"]),
        allocatable: resources(&status["allocatable"]),
    }
}

pub fn node(meta: Meta, spec: &Value, status: &Value) -> Node {
    Node {
        meta,
        conditions: conditions(status),
        provider_id: provider_id(spec),
        taints: Shared::new(taints(&spec["taints"])),
        unschedulable: spec["unschedulable"].is_true(),
    }
}

pub fn pool(meta: Meta, manifest: &Value) -> Pool {
    let disruption = &manifest["spec"]["disruption"];
    Pool {
        meta,
        generation: generation(manifest),
        conditions: conditions(&manifest["status"]),
        budgets: disruption["budgets"].items().iter().map(budget).collect(),
        consolidates_only_empty: disruption["consolidationPolicy"] == "WhenEmpty",
        consolidate_after: disruption["consolidateAfter"].duration(),
        replicas: manifest["spec"]["replicas"].number(),
        limits: resources(&manifest["spec"]["limits"]),
        template: node_template(&manifest["spec"]["template"]),
    }
}

pub fn node_class(meta: Meta, manifest: &Value) -> NodeClass {
    NodeClass {
        meta,
        generation: generation(manifest),
        conditions: conditions(&manifest["status"]),
        bootstrap: super::bootstrap::of(manifest),
        requirements: class_requirements(&manifest["status"]),
    }
}

fn generation(manifest: &Value) -> i64 {
    manifest["metadata"]["generation"].number().unwrap_or_default()
}

fn provider_id(holder: &Value) -> Option<String> {
    distinct_provider_id(holder["providerID"].as_str()?).map(str::to_owned)
}

pub fn taints(list: &Value) -> Vec<Taint> {
    let taint = |taint: &Value| {
        Some(Taint {
            key: taint["key"].text()?,
            value: taint["value"].text_or_empty(),
            effect: Deserialize::deserialize(&taint["effect"]).ok()?,
        })
    };
    list.items().iter().filter_map(taint).collect()
}

fn budget(budget: &Value) -> Budget {
    let reason = |reason| Deserialize::deserialize(reason).ok();
    Budget {
        nodes: budget["nodes"].text_or_empty(),
        reasons: budget["reasons"].as_array().map(|all| all.iter().filter_map(reason).collect()),
        schedule: budget["schedule"].text(),
        duration: budget["duration"].duration(),
    }
}

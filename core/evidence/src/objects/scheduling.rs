//! Requests, requirements and tolerations.

use plumbline_history::*;
use serde::Deserialize;
use serde_json::Value;

use super::{json::Lenient, nodes::taints};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub fn resources(quantities: &Value) -> Resources {
    let amount = |(resource, quantity): (String, String)| {
        let amount = match resource.as_str() {
            Resources::CPU => plumbline_quantity::thousandths(&quantity),
            _ => plumbline_quantity::units(&quantity),
        };
        Some((resource, amount?))
    };
    quantities.texts().into_iter().filter_map(amount).collect()
}

/// Absent for a table's row, which shows no containers.
pub fn placement(spec: &Value) -> Option<Placement> {
    spec["containers"].as_array()?;
    let terms = terms(spec);
    Some(Placement {
        requests: requests(spec),
        has_other_demands: terms.is_none() || has_other_demands(spec),
        terms: terms.unwrap_or_default(),
        tolerations: spec["tolerations"].items().iter().map(toleration).collect(),
    })
}

/// Absent if it cannot be read whole.
pub fn node_template(template: &Value) -> Option<NodeTemplate> {
    let spec = &template["spec"];
    let listed = &spec["requirements"];
    Some(NodeTemplate {
        labels: template["metadata"]["labels"].texts(),
        requirements: requirements(listed)?,
        has_min_values: listed.items().iter().any(|it| !it["minValues"].is_null()),
        taints: taints(&spec["taints"]),
        node_class: spec["nodeClassRef"]["name"].text()?,
    })
}

/// The zones of an EC2NodeClass's subnets and the architectures of its images.
pub fn class_requirements(status: &Value) -> Vec<NodeRequirement> {
    let zones = status["subnets"].items().iter().filter_map(|subnet| subnet["zone"].text());
    let of_images = status["amis"].items().iter().flat_map(|image| image["requirements"].items());
    let architectures = of_images.filter(|it| it["key"] == keys::ARCHITECTURE);
    let architectures = architectures.flat_map(|it| it["values"].items()).filter_map(Value::text);
    let one_of = |(key, mut values): (&str, Vec<String>)| {
        values.sort();
        values.dedup();
        let operator = NodeOperator::In;
        (!values.is_empty()).then(|| NodeRequirement { key: key.into(), operator, values })
    };
    let lists = [(keys::ZONE, zones.collect()), (keys::ARCHITECTURE, architectures.collect())];
    lists.into_iter().filter_map(one_of).collect()
}

fn requests(spec: &Value) -> Resources {
    let of = |holder: &Value| resources(&holder["resources"]["requests"]);
    let (mut running, mut peak) = (Resources::default(), Resources::default());
    for container in spec["initContainers"].items() {
        let mut with_sidecars = running.clone();
        with_sidecars += &of(container);
        peak.raise_to(&with_sidecars);
        if container["restartPolicy"] == "Always" {
            running = with_sidecars;
        }
    }
    spec["containers"].items().iter().for_each(|container| running += &of(container));
    peak.raise_to(&running);
    peak.raise_to(&of(spec));
    peak += &resources(&spec["overhead"]);
    peak += &Resources::from_iter([(Resources::PODS, 1)]);
    peak
}

/// Absent if one of them cannot be read, or picks a node by its name.
fn terms(spec: &Value) -> Option<Vec<Vec<NodeRequirement>>> {
    let selected = spec["nodeSelector"].texts();
    let selected = selected.iter().map(|(key, value)| NodeRequirement::equal_to(key, value));
    let term = |term: &Value| {
        let own = requirements(&term["matchExpressions"]).filter(|_| term["matchFields"].is_null());
        Some(selected.clone().chain(own?).collect())
    };
    match spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"].items() {
        [] => Some(vec![selected.collect()]),
        terms => terms.iter().map(term).collect(),
    }
}

pub fn requirements(list: &Value) -> Option<Vec<NodeRequirement>> {
    let requirement = |it: &Value| {
        Some(NodeRequirement {
            key: it["key"].text()?,
            operator: Deserialize::deserialize(&it["operator"]).ok()?,
            values: it["values"].items().iter().map(Value::text_or_empty).collect(),
        })
    };
    list.items().iter().map(requirement).collect()
}

fn toleration(it: &Value) -> TaintToleration {
    TaintToleration {
        key: it["key"].text(),
        value: (it["operator"] != "Exists").then(|| it["value"].text_or_empty()),
        effect: Deserialize::deserialize(&it["effect"]).ok(),
    }
}

/// Keeping pods on separate hosts is no such demand, since a new node meets it.
fn has_other_demands(spec: &Value) -> bool {
    let spans_hosts = |term: &Value| term["topologyKey"] != keys::HOSTNAME;
    let mut spreads = spec["topologySpreadConstraints"].items().iter();
    let mut ports = spec["containers"].items().iter().flat_map(|it| it["ports"].items());
    mounts_volume_claims(spec)
        || !spec["resourceClaims"].items().is_empty()
        || !spec["affinity"]["podAffinity"][REQUIRED].items().is_empty()
        || spec["affinity"]["podAntiAffinity"][REQUIRED].items().iter().any(spans_hosts)
        || spreads.any(|it| it["whenUnsatisfiable"] == "DoNotSchedule" && spans_hosts(it))
        || ports.any(|port| !port["hostPort"].is_null())
}

pub fn mounts_volume_claims(spec: &Value) -> bool {
    let is_claim = |volume: &Value| {
        volume["persistentVolumeClaim"].is_object() || volume["ephemeral"].is_object()
    };
    spec["volumes"].items().iter().any(is_claim)
}

use std::sync::Arc;

use k8s_openapi::api::core::v1::Pod;
use plumbline_fixtures::{PoolSpec, WorkloadKind, WorkloadSpec, on_demand, web};
use plumbline_history::{Offering, keys};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Simulation;
use crate::model::{InstanceType, View};

fn object<T: DeserializeOwned>(manifest: Value) -> Arc<T> {
    Arc::new(serde_json::from_value(manifest).unwrap())
}

fn cluster_with(pool: PoolSpec) -> View {
    let mut spec = pool.spec_over(None);
    spec["template"]["spec"]["nodeClassRef"] = json!({"name": "class"});
    let class = json!({"metadata": {"name": "class"}, "status": {
        "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}],
        "subnets": [{"id": "subnet-1", "zone": "a"}],
        "amis": [{"id": "ami-1", "requirements": []}],
    }});
    View {
        pools: vec![object(json!({"metadata": {"name": "pool"}, "spec": spec}))],
        classes: vec![object(class)],
        ..View::default()
    }
}

/// The smallest type of each new claim, or `None` if a pod found no room.
fn plan_avoiding(
    view: &View,
    pod: WorkloadSpec,
    count: usize,
    avoided: &str,
) -> Option<Vec<String>> {
    let catalog =
        [("c5.large", "x86_64", 2), ("m6g.large", "arm64", 2), ("c5.xlarge", "x86_64", 4)].map(
            |(name, architecture, vcpus)| InstanceType {
                zones: vec!["a".into()],
                ..InstanceType::new(name, architecture, vcpus, vcpus * 2048, 29)
            },
        );
    let pods: Vec<Arc<Pod>> = vec![object(pod.kind(WorkloadKind::Pod).manifest()); count];
    let is_avoided = |offering: &Offering| offering.instance_type == avoided;
    let mut simulation = Simulation::new(view, &catalog, is_avoided, |_| false);
    let placed = simulation.place(&pods);
    let types =
        simulation.new_claims.iter().map(|claim| claim.offers[0].instance_type.name.clone());
    placed.then(|| types.collect())
}

fn plan(pool: PoolSpec, pod: WorkloadSpec, count: usize) -> Option<Vec<String>> {
    plan_avoiding(&cluster_with(pool), pod, count, "")
}

#[test]
fn pods_are_packed_onto_as_few_and_as_small_machines_as_hold_them() {
    assert_eq!(plan(on_demand(), web().cpu("1"), 4).unwrap(), ["c5.xlarge", "c5.large"]);
}

#[test]
fn pods_with_anti_affinity_get_a_node_each() {
    assert_eq!(plan(on_demand(), web().one_per_node(), 3).unwrap().len(), 3);
}

#[test]
fn the_pool_and_the_pod_both_narrow_the_choice() {
    let on_arm = || web().select(keys::ARCHITECTURE, "arm64");
    assert_eq!(plan(on_demand(), on_arm(), 1).unwrap(), ["m6g.large"]);
    assert_eq!(plan(on_demand().category("c"), on_arm(), 1), None);
}

#[test]
fn a_taint_must_be_tolerated_but_a_startup_taint_need_not_be() {
    assert_eq!(plan(on_demand().taint("special"), web(), 1), None);
    assert!(plan(on_demand().taint("special"), web().tolerate("special"), 1).is_some());
    assert!(plan(on_demand().startup_taint("special"), web(), 1).is_some());
}

#[test]
fn a_limit_stops_new_claims() {
    assert!(plan(on_demand().limit("cpu", 2), web().one_per_node(), 1).is_some());
    assert_eq!(plan(on_demand().limit("cpu", 2), web().one_per_node(), 2), None);
}

#[test]
fn an_avoided_offering_is_passed_over() {
    let view = cluster_with(on_demand().category("c"));
    assert_eq!(plan_avoiding(&view, web(), 1, "c5.large").unwrap(), ["c5.xlarge"]);
}

#[test]
fn a_machine_on_its_way_is_filled_before_another_is_asked_for() {
    let mut view = cluster_with(on_demand());
    let allocatable = json!({"cpu": "1", "memory": "1Gi", "pods": "29"});
    view.claims.push(object(json!({"status": {"allocatable": allocatable}})));
    assert_eq!(plan_avoiding(&view, web().cpu("1"), 2, "").unwrap(), ["c5.large"]);
}

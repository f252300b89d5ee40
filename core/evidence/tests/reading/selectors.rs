//! Which pods a PodDisruptionBudget selects, and which workload a pod belongs to.

use plumbline_evidence::snapshot;
use plumbline_history::{Event, Kind, Pod};
use serde_json::{Value, json};

fn pod(mut metadata: Value) -> Pod {
    (metadata["name"], metadata["namespace"]) = ("p".into(), "shop".into());
    let Ok(Event::Pod(change)) = snapshot(Kind::Pod, &json!({"metadata": metadata}), false) else {
        panic!("no pod")
    };
    (**change.object()).clone()
}

fn selects(namespace: &str, selector: &Value) -> Option<bool> {
    let metadata = json!({"name": "b", "namespace": namespace});
    let manifest = json!({"metadata": metadata, "spec": {"selector": selector}});
    let event = snapshot(Kind::PodBudget, &manifest, false).unwrap();
    let stored = serde_json::from_value(serde_json::to_value(event).unwrap()).unwrap();
    let Event::PodBudget(change) = stored else { panic!("no budget") };
    change.object().selects(&pod(json!({"labels": {"app": "web", "tier": ""}})))
}

#[test]
fn a_budget_selects_by_its_whole_selector_within_its_namespace() {
    let by = |key, operator, values: &[&str]| json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]});
    let mut both = by("app", "Exists", &[]);
    both["matchLabels"] = json!({"app": "db"});
    for (selector, expected) in [
        (json!(null), Some(false)),
        (json!({}), Some(true)),
        (json!({"matchLabels": {"app": "web"}}), Some(true)),
        (by("app", "In", &["db", "web"]), Some(true)),
        (by("app", "In", &["db"]), Some(false)),
        (by("tier", "In", &[""]), Some(true)),
        (by("app", "NotIn", &["web"]), Some(false)),
        (by("zone", "NotIn", &["a"]), Some(true)),
        (by("tier", "Exists", &[]), Some(true)),
        (by("zone", "Exists", &[]), Some(false)),
        (by("tier", "DoesNotExist", &[]), Some(false)),
        (by("zone", "DoesNotExist", &[]), Some(true)),
        (by("app", "Like", &["w"]), None),
        (both, Some(false)),
    ] {
        assert_eq!(selects("shop", &selector), expected, "{selector}");
        assert_eq!(selects("bank", &selector), Some(false), "{selector}");
    }
}

#[test]
fn a_pod_belongs_to_the_workload_that_owns_it() {
    for (kind, owner, expected) in [
        ("ReplicaSet", "web-api-5d8f", Some("shop/web-api")),
        ("ReplicaSet", "by-itself", None),
        ("StatefulSet", "db", Some("shop/db")),
        ("DaemonSet", "agent-5d8f", None),
    ] {
        let owners = json!([{"kind": kind, "name": owner}]);
        let pod = pod(json!({"labels": {"pod-template-hash": "5d8f"}, "ownerReferences": owners}));
        assert_eq!(pod.workload().as_deref(), expected);
    }
}

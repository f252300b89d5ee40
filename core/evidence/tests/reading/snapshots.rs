//! Manifests as a watch delivers them.

use jiff::SignedDuration;
use plumbline_evidence::{kube_event, snapshot};
use plumbline_history::{DisruptionReason, Event, Kind, Pod, keys};
use serde_json::{Value, json};

use crate::time;

fn pod(spec: Value) -> Pod {
    let manifest = json!({ "metadata": { "name": "p", "namespace": "shop" }, "spec": spec });
    let Ok(Event::Pod(change)) = snapshot(Kind::Pod, &manifest, false) else { panic!("no pod") };
    (**change.object()).clone()
}

#[test]
fn a_machine_reads_as_a_claim() {
    let manifest = json!({
        "metadata": { "name": "m", "labels": { "karpenter.sh/provisioner-name": "p" } },
        "spec": { "machineTemplateRef": { "name": "t" } },
        "status": { "conditions": [{ "type": "MachineLaunched", "status": "True" }] },
    });
    let Ok(Event::Claim(change)) = snapshot(Kind::Claim, &manifest, true) else {
        panic!("no claim")
    };
    let claim = change.object();
    assert!(change.is_gone() && claim.conditions.is_true("Launched"));
    assert_eq!((claim.meta.pool(), claim.node_class.as_deref()), (Some("p"), Some("t")));
}

#[test]
fn a_pool_keeps_its_budgets_and_timers() {
    let budget =
        json!({ "nodes": 0, "reasons": ["Drifted"], "schedule": "@daily", "duration": "1h30m" });
    let disruption =
        json!({ "consolidateAfter": "Never", "budgets": [budget, { "nodes": "10%" }] });
    let manifest = json!({ "metadata": { "name": "p" }, "spec": { "disruption": disruption }, "status": { "conditions": null } });
    let Ok(Event::Pool(change)) = snapshot(Kind::Pool, &manifest, false) else { panic!("no pool") };
    let pool = change.object();
    assert_eq!(pool.consolidate_after, None);
    assert_eq!((pool.budgets[0].nodes.as_str(), pool.budgets[1].reasons.as_ref()), ("0", None));
    assert_eq!(pool.budgets[0].reasons, Some(vec![DisruptionReason::Drifted]));
    assert_eq!(pool.budgets[0].duration, Some(SignedDuration::from_mins(90)));
}

#[test]
fn a_pod_tolerates_disruption_as_the_scheduler_would_see_it() {
    for (toleration, tolerates) in [
        (json!({ "operator": "Exists" }), true),
        (json!({ "key": keys::DISRUPTED_TAINT, "effect": "NoSchedule" }), true),
        (json!({ "key": keys::DISRUPTED_TAINT, "value": "x" }), false),
        (json!({ "operator": "Exists", "effect": "NoExecute" }), false),
        (json!({ "key": "other", "operator": "Exists" }), false),
    ] {
        assert_eq!(
            pod(json!({ "tolerations": [toleration] })).tolerates_disruption,
            tolerates,
            "{toleration}"
        );
    }
}

#[test]
fn nothing_that_can_hold_a_secret_is_kept() {
    let annotations = json!({ keys::DO_NOT_DISRUPT: "true", "kubectl.kubernetes.io/last-applied-configuration": "hunter2" });
    let manifest = json!({
        "metadata": { "name": "p", "annotations": annotations },
        "spec": { "containers": [{ "env": [{ "name": "PASSWORD", "value": "hunter2" }] }] },
    });
    let kept = serde_json::to_string(&snapshot(Kind::Pod, &manifest, false).unwrap()).unwrap();
    assert!(kept.contains(keys::DO_NOT_DISRUPT) && !kept.contains("hunter2"));
}

#[test]
fn both_event_apis_give_the_same_event() {
    let object = json!({ "kind": "Node", "name": "a", "namespace": "default" });
    let (at, reason) = ("2024-06-05T18:51:02Z", "FailedDraining");
    let core = json!({ "involvedObject": object, "reason": reason, "message": "m", "type": "Warning", "firstTimestamp": at });
    let newer = json!({ "regarding": object, "reason": reason, "note": "m", "type": "Warning", "eventTime": at });
    let event = kube_event(&core).unwrap();
    assert_eq!(event, kube_event(&newer).unwrap());
    assert_eq!(
        (event.object.as_str(), event.warning, event.first_seen),
        ("a", true, Some(time(at)))
    );
}

#[test]
fn a_manifest_without_a_name_is_refused() {
    assert!(snapshot(Kind::Node, &json!({ "metadata": 7 }), false).is_err());
    assert!(kube_event(&json!([])).is_err());
}

//! Evicts the pods of a deleting Node, tier by tier.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, PostParams},
};
use serde::de::IgnoredAny;
use serde_json::json;

use super::step::Step;
use crate::{
    model::{Object, nodes},
    scheduling::pods,
};

/// How long past its `deletionTimestamp` a pod is waited for.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, PartialEq)]
enum Removal {
    Evict,
    Delete { grace_seconds: u32 },
}

/// Makes one round, and tells whether nothing is left to wait for.
pub async fn drain(step: &Step, node: &Node, deadline: Option<Timestamp>) -> Result<bool> {
    let client = &step.autoscaler.cluster.client;
    let now = Timestamp::now();
    let mut awaited = awaited(step.view.pods_on(node).iter().cloned(), now);
    if awaited.is_empty() {
        // The cache may not show a pod that was bound just before the taint.
        let here = ListParams::default().fields(&format!("spec.nodeName={}", node.name_any()));
        let listed = Api::<Pod>::all(client.clone()).list(&here).await?;
        awaited = self::awaited(listed.into_iter().map(Arc::new), now);
    }
    for (pod, removal) in removals(&awaited, deadline, now) {
        let api = Api::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
        match remove(&api, pod, removal).await {
            // Gone already, replaced under its name, or held by a disruption budget.
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409 | 429) => {}
            answer => answer?,
        }
    }
    Ok(awaited.is_empty())
}

async fn remove(api: &Api<Pod>, pod: &Pod, removal: Removal) -> kube::Result<()> {
    let name = pod.name_any();
    match removal {
        Removal::Delete { grace_seconds } => {
            api.delete(&name, &DeleteParams::default().grace_period(grace_seconds)).await.map(drop)
        }
        Removal::Evict => {
            let eviction = json!({
                "apiVersion": "policy/v1",
                "kind": "Eviction",
                "metadata": {"name": name},
                "deleteOptions": {"preconditions": {"uid": pod.uid()}},
            });
            let params = PostParams::default();
            api.create_subresource::<_, IgnoredAny>("eviction", &name, &params, &eviction)
                .await
                .map(drop)
        }
    }
}

fn awaited(pods: impl Iterator<Item = Arc<Pod>>, now: Timestamp) -> Vec<Arc<Pod>> {
    let is_awaited = |pod: &Arc<Pod>| {
        let deleted = pod.metadata.deletion_timestamp.as_ref();
        let is_stuck = deleted.is_some_and(|time| now.duration_since(time.0) > STUCK_AFTER);
        let stays =
            pod.spec.as_ref().is_some_and(|it| pods::tolerates(it, &[nodes::disrupted_taint()]));
        !(is_stuck || stays || pods::is_finished(pod) || pods::is_owned_by(pod, "Node"))
    };
    pods.filter(is_awaited).collect()
}

fn removals(
    awaited: &[Arc<Pod>],
    deadline: Option<Timestamp>,
    now: Timestamp,
) -> Vec<(&Pod, Removal)> {
    let first_tier = awaited.iter().map(|pod| tier(pod)).min();
    let removal = |pod: &Pod| {
        let is_due =
            Some(tier(pod)) == first_tier && !pod.is_deleting() && !pods::is_protected(pod);
        deadline
            .and_then(|deadline| forced(pod, deadline, now))
            .or(is_due.then_some(Removal::Evict))
    };
    awaited.iter().filter_map(|pod| Some((&**pod, removal(pod)?))).collect()
}

/// A pod is deleted outright once its grace period would otherwise outlast the deadline.
fn forced(pod: &Pod, deadline: Timestamp, now: Timestamp) -> Option<Removal> {
    let left = deadline.duration_since(now);
    let grace_seconds = left.as_secs().clamp(1, u32::MAX.into());
    let outlasts = match pod.metadata.deletion_timestamp.as_ref() {
        Some(ends) => {
            ends.0 > deadline && pod.metadata.deletion_grace_period_seconds > Some(grace_seconds)
        }
        None => {
            left < SignedDuration::from_secs(pod.spec.as_ref()?.termination_grace_period_seconds?)
        }
    };
    outlasts.then_some(Removal::Delete { grace_seconds: grace_seconds.try_into().ok()? })
}

/// Ordinary pods go first, then their daemons, then critical pods, then critical daemons.
fn tier(pod: &Pod) -> (bool, bool) {
    let class = pod.spec.as_ref().and_then(|spec| spec.priority_class_name.as_deref());
    let is_critical = matches!(class, Some("system-cluster-critical" | "system-node-critical"));
    (is_critical, pods::is_owned_by(pod, "DaemonSet"))
}

#[cfg(test)]
mod tests {
    use plumbline_fixtures::{WorkloadKind, WorkloadSpec, secs, workload};
    use plumbline_history::keys;

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn round(specs: Vec<WorkloadSpec>, deadline: Option<Timestamp>) -> Vec<(String, Removal)> {
        let manifests = specs.into_iter().map(|spec| spec.kind(WorkloadKind::Pod).manifest());
        let awaited =
            awaited(manifests.map(|it| Arc::new(serde_json::from_value(it).unwrap())), NOW);
        removals(&awaited, deadline, NOW)
            .into_iter()
            .map(|(pod, how)| (pod.name_any(), how))
            .collect()
    }

    #[test]
    fn only_the_first_tier_is_evicted_and_a_tolerating_pod_never() {
        let staying = workload("staying").tolerate(keys::DISRUPTED_TAINT);
        let pods = vec![workload("dns").critical(), workload("web"), staying];
        assert_eq!(round(pods, None), [("web".into(), Removal::Evict)]);
    }

    #[test]
    fn a_protected_pod_holds_back_later_tiers_until_the_deadline_needs_its_grace() {
        let pods = || vec![workload("job").protected().grace(secs(30)), workload("dns").critical()];
        assert_eq!(round(pods(), Some(NOW + secs(31))), []);
        let deleted = ("job".into(), Removal::Delete { grace_seconds: 29 });
        assert_eq!(round(pods(), Some(NOW + secs(29))), [deleted]);
    }

    #[test]
    fn a_passed_deadline_still_leaves_a_second_of_grace() {
        let deleted = ("web".into(), Removal::Delete { grace_seconds: 1 });
        assert_eq!(round(vec![workload("web")], Some(NOW - secs(9))), [deleted]);
    }
}

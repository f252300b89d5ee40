//! What pods ask for, and what may be done to them.

use k8s_openapi::{
    api::core::v1::{Container, Pod, PodSpec, Taint, Toleration},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::{
    ResourceExt,
    core::{Selector, SelectorExt},
};
use plumbline_history::keys;

use crate::model::{Object, Requirement, Resources, View};

pub fn requests(spec: &PodSpec) -> Resources {
    let of = |container: &Container| {
        let requests = container.resources.as_ref().and_then(|it| it.requests.as_ref());
        requests.map(Resources::of).unwrap_or_default()
    };
    let init = spec.init_containers.iter().flatten();
    let (sidecars, steps): (Vec<_>, Vec<_>) = init.partition(|it| it.restart_policy.is_some());
    let running: Resources = spec.containers.iter().map(of).sum();
    let peak = steps.into_iter().map(of).fold(running, Resources::at_least);
    Resources { pods: 1, ..peak + sidecars.into_iter().map(of).sum() }
}

/// Its node selector, and the first term of its required node affinity.
pub fn requirements(spec: &PodSpec) -> Vec<Requirement> {
    let selected =
        spec.node_selector.iter().flatten().map(|(key, value)| Requirement::one_of(key, [value]));
    let expressions = || {
        let affinity = spec.affinity.as_ref()?.node_affinity.as_ref()?;
        let required = affinity.required_during_scheduling_ignored_during_execution.as_ref()?;
        let expressions = &required.node_selector_terms.first()?.match_expressions;
        serde_json::from_value::<Vec<Requirement>>(serde_json::json!(expressions)).ok()
    };
    selected.chain(expressions().unwrap_or_default()).collect()
}

pub fn tolerates(spec: &PodSpec, taints: &[Taint]) -> bool {
    let is_tolerated = |taint| spec.tolerations.iter().flatten().any(|it| covers(it, taint));
    taints.iter().all(|taint| taint.effect == "PreferNoSchedule" || is_tolerated(taint))
}

fn covers(toleration: &Toleration, taint: &Taint) -> bool {
    let allows = |field: &Option<String>, actual: &str| {
        field.as_deref().is_none_or(|it| it.is_empty() || it == actual)
    };
    let same_value = toleration.value.as_deref().unwrap_or_default()
        == taint.value.as_deref().unwrap_or_default();
    allows(&toleration.key, &taint.key)
        && allows(&toleration.effect, &taint.effect)
        && (toleration.operator.as_deref() == Some("Exists") || same_value)
}

/// Whether `pod` refuses to share a host with `other`.
pub fn has_anti_affinity(pod: &Pod, other: &Pod) -> bool {
    let affinity =
        pod.spec.as_ref().and_then(|spec| spec.affinity.as_ref()?.pod_anti_affinity.as_ref());
    let terms =
        affinity.iter().flat_map(|it| &it.required_during_scheduling_ignored_during_execution);
    pod.metadata.namespace == other.metadata.namespace
        && terms.flatten().any(|term| {
            term.topology_key == keys::HOSTNAME && selects(term.label_selector.as_ref(), other)
        })
}

fn selects(selector: Option<&LabelSelector>, pod: &Pod) -> bool {
    let selector = selector.and_then(|it| Selector::try_from(it.clone()).ok());
    selector.is_some_and(|selector| selector.matches(pod.labels()))
}

pub fn is_owned_by(pod: &Pod, kind: &str) -> bool {
    pod.owner_references().iter().any(|owner| owner.kind == kind)
}

pub fn is_finished(pod: &Pod) -> bool {
    matches!(pod.status.as_ref().and_then(|it| it.phase.as_deref()), Some("Succeeded" | "Failed"))
}

/// Whether it needs room elsewhere if its Node goes.
pub fn is_reschedulable(pod: &Pod) -> bool {
    !(pod.is_deleting()
        || is_finished(pod)
        || is_owned_by(pod, "DaemonSet")
        || is_owned_by(pod, "Node"))
}

pub fn is_unschedulable(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| &status.conditions).flatten();
    is_reschedulable(pod)
        && conditions
            .any(|it| it.type_ == "PodScheduled" && it.reason.as_deref() == Some("Unschedulable"))
}

pub fn is_protected(pod: &Pod) -> bool {
    pod.annotation(keys::DO_NOT_DISRUPT) == Some("true") && !pod.is_deleting() && !is_finished(pod)
}

/// Whether its annotation or a disruption budget forbids its eviction at present.
pub fn blocks_eviction(pod: &Pod, view: &View) -> bool {
    let is_blocked = view.pod_budgets.iter().any(|budget| {
        let selector = budget.spec.as_ref().and_then(|spec| spec.selector.as_ref());
        budget.metadata.namespace == pod.metadata.namespace
            && selects(selector, pod)
            && budget.status.as_ref().is_none_or(|status| status.disruptions_allowed == 0)
    });
    is_protected(pod) || (is_blocked && !pod.is_deleting() && !is_finished(pod))
}

use k8s_openapi::api::core::v1::{Node, Taint};
use plumbline_history::keys;

pub fn provider_id(node: &Node) -> Option<&str> {
    node.spec.as_ref()?.provider_id.as_deref()
}

pub fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| &status.conditions).flatten();
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub fn taints(node: &Node) -> &[Taint] {
    node.spec.as_ref().and_then(|spec| spec.taints.as_deref()).unwrap_or_default()
}

pub fn has_taint(node: &Node, key: &str) -> bool {
    taints(node).iter().any(|taint| taint.key == key)
}

pub fn taints_without(node: &Node, key: &str) -> Vec<Taint> {
    taints(node).iter().filter(|taint| taint.key != key).cloned().collect()
}

pub fn taints_with(node: &Node, taint: Taint) -> Vec<Taint> {
    [taints_without(node, &taint.key), vec![taint]].concat()
}

pub fn disrupted_taint() -> Taint {
    Taint { key: keys::DISRUPTED_TAINT.into(), effect: "NoSchedule".into(), ..Taint::default() }
}

pub fn unregistered_taint() -> Taint {
    Taint { key: keys::UNREGISTERED_TAINT.into(), effect: "NoExecute".into(), ..Taint::default() }
}

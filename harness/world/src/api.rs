use anyhow::{Context, Result};
use kube::core::{ApiResource, GroupVersionKind, Request};
use plumbline_history::Kind;
use serde_json::Value;

use crate::Scope;

const NAMESPACED: [&str; 11] = [
    "CapacityBuffer",
    "DaemonSet",
    "Deployment",
    "Job",
    "LimitRange",
    "PersistentVolumeClaim",
    "Pod",
    "PodDisruptionBudget",
    "PodTemplate",
    "ResourceQuota",
    "StatefulSet",
];

/// A kind of Kubernetes object, and where a scenario's objects of that kind are.
#[derive(Clone, Debug)]
pub struct Resource {
    /// What the history calls it, if it records it.
    pub recorded_as: Option<Kind>,
    pub namespace: Option<String>,
    path: String,
}

impl Resource {
    pub fn new(api_version: &str, kind: &str, scope: &Scope) -> Self {
        Self::in_namespace(api_version, kind, &scope.name)
    }

    fn in_namespace(api_version: &str, kind: &str, namespace: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let plural = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind)).plural;
        let root = if group.is_empty() { "api" } else { "apis" };
        let namespace = NAMESPACED.contains(&kind).then(|| namespace.to_owned());
        let path = match &namespace {
            Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{plural}"),
            None => format!("/{root}/{api_version}/{plural}"),
        };
        Self { recorded_as: recorded_as(kind), namespace, path }
    }

    pub fn of(manifest: &Value, scope: &Scope) -> Result<Self> {
        let text = |key| manifest[key].as_str().with_context(|| format!("a manifest has no {key}"));
        let namespace = manifest["metadata"]["namespace"].as_str().unwrap_or(&scope.name);
        Ok(Self::in_namespace(text("apiVersion")?, text("kind")?, namespace))
    }

    pub fn claims(scope: &Scope) -> Self {
        Self::new("karpenter.sh/v1", "NodeClaim", scope)
    }

    pub fn nodes(scope: &Scope) -> Self {
        Self::new("v1", "Node", scope)
    }

    pub fn pods(scope: &Scope) -> Self {
        Self::new("v1", "Pod", scope)
    }

    pub fn request(&self) -> Request {
        Request::new(&self.path)
    }
}

fn recorded_as(kind: &str) -> Option<Kind> {
    Some(match kind {
        "NodeClaim" => Kind::Claim,
        "Node" => Kind::Node,
        "Pod" => Kind::Pod,
        "NodePool" => Kind::Pool,
        "Deployment" | "StatefulSet" => Kind::Workload,
        "PodDisruptionBudget" => Kind::PodBudget,
        "VolumeAttachment" => Kind::VolumeAttachment,
        _ if kind.ends_with("NodeClass") => Kind::NodeClass,
        _ => return None,
    })
}

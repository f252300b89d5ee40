//! Kubernetes objects as users have them: from `kubectl get`, `helm template` or a repository.

mod documents;
mod kind;
mod read;
mod reduce;

use std::{collections::BTreeMap, fmt};

use serde_json::Value;

pub use self::{kind::Kind, read::Manifests};
pub(crate) use self::{read::yaml_files, reduce::only};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId {
    pub kind: Kind,
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    pub id: ObjectId,
    /// The file and the line.
    pub origin: String,
    /// As it was given, but of a pod only what bears on where it runs.
    pub body: Value,
}

impl ObjectId {
    pub fn new(kind: Kind, namespace: Option<&str>, name: &str) -> Self {
        let namespace = kind.is_namespaced().then(|| namespace.unwrap_or("default").to_owned());
        Self { kind, namespace, name: name.to_owned() }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{}/{namespace}/{}", self.kind, self.name),
            None => write!(f, "{}/{}", self.kind, self.name),
        }
    }
}

impl Manifest {
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.body.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.body["metadata"]["labels"][key].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.body["metadata"]["annotations"][key].as_str()
    }

    pub fn items(&self, pointer: &str) -> &[Value] {
        self.body.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The status of one of its conditions, such as `True`.
    pub fn condition(&self, kind: &str) -> Option<&str> {
        self.items("/status/conditions").iter().find(|it| it["type"] == kind)?["status"].as_str()
    }

    /// The `spec` of its pods, or null.
    pub fn pod_spec(&self) -> &Value {
        match self.id.kind {
            Kind::Pod => &self.body["spec"],
            kind if kind.makes_pods() => &self.body["spec"]["template"]["spec"],
            _ => &Value::Null,
        }
    }

    /// The node class of a pool or a claim.
    pub fn class_name(&self) -> Option<&str> {
        self.text("/spec/template/spec/nodeClassRef/name").or(self.text("/spec/nodeClassRef/name"))
    }

    /// As a JSON merge patch: null removes a field.
    pub fn merge(&mut self, patch: &Value) {
        json_patch::merge(&mut self.body, patch);
    }

    /// Such as `3 Deployment, 1 NodePool`.
    pub fn tally<'a>(manifests: impl IntoIterator<Item = &'a Self>) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        manifests.into_iter().for_each(|it| *counts.entry(it.id.kind).or_default() += 1);
        Vec::from_iter(counts.iter().map(|(kind, count)| format!("{count} {kind}"))).join(", ")
    }
}

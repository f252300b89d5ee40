//! Which pods an object stands for.

use serde::{Deserialize, Serialize};

use crate::{Meta, NodeRequirement, Pod, PodBudget, keys};

/// A label selector.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    /// As a selector that is left out.
    Nothing,
    /// `matchExpressions`, and each of `matchLabels` as an `In`.
    AllOf(Vec<NodeRequirement>),
}

impl Selector {
    pub fn matches(&self, meta: &Meta) -> bool {
        matches!(self, Self::AllOf(all) if all.iter().all(|it| it.allows(meta.label(&it.key))))
    }
}

impl Meta {
    pub fn namespace(&self) -> Option<&str> {
        self.name.split_once('/').map(|(namespace, _)| namespace)
    }
}

impl PodBudget {
    /// Unknown for a selector that the history does not hold.
    pub fn selects(&self, pod: &Pod) -> Option<bool> {
        if self.meta.namespace() != pod.meta.namespace() {
            return Some(false);
        }
        match (&self.selector, &self.match_labels) {
            (Some(selector), _) => Some(selector.matches(&pod.meta)),
            (None, Some(labels)) => {
                Some(labels.iter().all(|(key, value)| pod.meta.label(key) == Some(value)))
            }
            (None, None) => None,
        }
    }
}

impl Pod {
    /// The `namespace/name` of its Deployment or StatefulSet. A Deployment names each of its
    /// ReplicaSets after itself and the hash that the pods carry.
    pub fn workload(&self) -> Option<String> {
        let by_owner = || {
            self.meta.owners.iter().find_map(|owner| match owner.kind.as_str() {
                "StatefulSet" => Some(owner.name.as_str()),
                "ReplicaSet" => {
                    let hash = self.meta.label("pod-template-hash")?;
                    owner.name.strip_suffix(hash)?.strip_suffix('-')
                }
                _ => None,
            })
        };
        let name = by_owner().or_else(|| self.meta.label(keys::WORKLOAD))?;
        Some(match self.meta.namespace() {
            Some(namespace) => format!("{namespace}/{name}"),
            None => name.to_owned(),
        })
    }
}

//! The parts of Kubernetes objects that bear on a node's lifecycle. A history holds nothing else of
//! them, so no pod environment or user data can reach it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    InstanceId, NodeRequirement, NodeTemplate, Placement, Resources, Selector, Shared, TextMap,
    keys,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Claim,
    Node,
    Pod,
    Pool,
    NodeClass,
    Workload,
    PodBudget,
    VolumeAttachment,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    /// `namespace/name` for an object in a namespace.
    pub name: String,
    pub uid: String,
    /// Set where one etcd holds every kind, so that it orders the changes of all objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<u64>,
    pub created: Option<Timestamp>,
    /// `created` was worked out from an age or a log, and is only the latest that it can have been.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub created_is_inferred: bool,
    /// `deletionTimestamp`. For a pod that is the end of its grace period.
    pub deleting: Option<Timestamp>,
    pub labels: TextMap,
    /// Only those of Karpenter, Plumbline and pod deletion cost: others can hold secrets.
    pub annotations: TextMap,
    pub finalizers: Shared<Vec<String>>,
    pub owners: Shared<Vec<Owner>>,
}

impl Meta {
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    pub fn pool(&self) -> Option<&str> {
        self.label(keys::NODE_POOL)
    }

    pub fn has_termination_finalizer(&self) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == keys::TERMINATION_FINALIZER)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Owner {
    pub kind: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Status {
    True,
    False,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    pub status: Status,
    pub reason: String,
    pub message: String,
    /// `lastTransitionTime`, to the second.
    pub since: Option<Timestamp>,
}

/// Conditions by type. A Machine's types lose their `Machine` prefix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions(pub Shared<BTreeMap<String, Condition>>);

impl Conditions {
    pub const READY: &str = "Ready";
    pub const LAUNCHED: &str = "Launched";
    pub const REGISTERED: &str = "Registered";
    pub const INITIALIZED: &str = "Initialized";
    pub const DRIFTED: &str = "Drifted";
    pub const CONSOLIDATABLE: &str = "Consolidatable";
    pub const DISRUPTION_REASON: &str = "DisruptionReason";
    pub const INSTANCE_TERMINATING: &str = "InstanceTerminating";

    pub fn get(&self, kind: &str) -> Option<&Condition> {
        self.0.get(kind)
    }

    pub fn is_true(&self, kind: &str) -> bool {
        self.get(kind).is_some_and(|condition| condition.status == Status::True)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TaintEffect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Taint {
    pub key: String,
    #[serde(default)]
    pub value: String,
    pub effect: TaintEffect,
}

/// A NodeClaim, or a Machine before v0.32.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub meta: Meta,
    pub conditions: Conditions,
    pub provider_id: Option<String>,
    pub node: Option<String>,
    pub node_class: Option<String>,
    pub image: Option<String>,
    /// Quantities exactly as stored, since their spelling has caused bugs.
    pub requests: TextMap,
    pub startup_taints: Vec<Taint>,
    pub expire_after: Option<SignedDuration>,
    pub termination_grace: Option<SignedDuration>,
    pub last_pod_event: Option<Timestamp>,
    /// What Karpenter expects the instance to have, and to have for pods, once it is launched.
    #[serde(skip_serializing_if = "Resources::is_empty")]
    pub capacity: Resources,
    #[serde(skip_serializing_if = "Resources::is_empty")]
    pub allocatable: Resources,
}

impl Claim {
    pub fn instance(&self) -> Option<InstanceId> {
        InstanceId::from_provider_id(self.provider_id.as_deref()?)
    }

    /// The time after which a drain no longer waits for anything.
    pub fn termination_deadline(&self) -> Option<Timestamp> {
        self.meta.annotation(keys::TERMINATION_DEADLINE)?.parse().ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub meta: Meta,
    pub conditions: Conditions,
    pub provider_id: Option<String>,
    pub taints: Shared<Vec<Taint>>,
    pub unschedulable: bool,
}

impl Node {
    pub fn instance(&self) -> Option<InstanceId> {
        InstanceId::from_provider_id(self.provider_id.as_deref()?)
    }

    pub fn is_ready(&self) -> bool {
        self.conditions.is_true(Conditions::READY)
    }

    pub fn has_taint(&self, key: &str) -> bool {
        self.taints.iter().any(|taint| taint.key == key)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PodPhase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub meta: Meta,
    pub node: Option<String>,
    pub phase: PodPhase,
    pub ready: bool,
    /// The scheduler found no node for it.
    pub unschedulable: bool,
    pub started: Option<Timestamp>,
    pub priority: i32,
    pub priority_class: Option<String>,
    /// `spec.terminationGracePeriodSeconds`
    pub grace_seconds: i64,
    /// The grace that its deletion granted.
    pub deletion_grace_seconds: Option<i64>,
    /// It tolerates `karpenter.sh/disrupted:NoSchedule`, so a drain leaves it alone.
    pub tolerates_disruption: bool,
    /// The reason of its `DisruptionTarget` condition, such as `EvictionByEvictionAPI`.
    pub disruption_reason: Option<String>,
    pub mounts_volume_claims: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placement: Option<Shared<Placement>>,
}

impl Pod {
    pub fn is_owned_by(&self, kind: &str) -> bool {
        self.meta.owners.iter().any(|owner| owner.kind == kind)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.phase, PodPhase::Succeeded | PodPhase::Failed)
    }

    /// Ready, and not on its way out.
    pub fn is_serving(&self) -> bool {
        self.ready && self.meta.deleting.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DisruptionReason {
    Drifted,
    Empty,
    Underutilized,
    /// Graceful only up to v0.37.
    Expired,
}

/// A NodePool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pool {
    pub meta: Meta,
    pub generation: i64,
    pub conditions: Conditions,
    pub budgets: Vec<Budget>,
    /// The policy is `WhenEmpty`.
    pub consolidates_only_empty: bool,
    /// Absent for `Never`.
    pub consolidate_after: Option<SignedDuration>,
    /// Set on a static pool.
    pub replicas: Option<u32>,
    #[serde(skip_serializing_if = "Resources::is_empty")]
    pub limits: Resources,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<NodeTemplate>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    /// A count or a percentage, as written.
    pub nodes: String,
    pub reasons: Option<Vec<DisruptionReason>>,
    pub schedule: Option<String>,
    pub duration: Option<SignedDuration>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeClass {
    pub meta: Meta,
    pub generation: i64,
    pub conditions: Conditions,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bootstrap: Option<crate::Bootstrap>,
    /// What its subnets and images allow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<NodeRequirement>,
}

/// A Deployment or StatefulSet. [`Pod::workload`] names it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub meta: Meta,
    pub desired: u32,
    /// It is a StatefulSet, which may share its name with a Deployment.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stateful: bool,
}

/// A PodDisruptionBudget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PodBudget {
    pub meta: Meta,
    /// Absent when the selector is missing or uses expressions.
    pub match_labels: Option<BTreeMap<String, String>>,
    /// The whole selector, where `match_labels` cannot hold it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<Selector>,
    pub disruptions_allowed: i32,
    pub always_allows_unready: bool,
    /// How many of its pods must stay Ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desired_healthy: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VolumeAttachment {
    pub meta: Meta,
    pub node: String,
    pub volume: Option<String>,
}

/// A Kubernetes Event. These are deduplicated and can be dropped, so their absence proves nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KubeEvent {
    pub kind: Option<Kind>,
    pub object: String,
    pub reason: String,
    pub message: String,
    pub warning: bool,
    /// When a repeated event first occurred.
    pub first_seen: Option<Timestamp>,
    /// When `kubectl describe` showed it, at which time its object was still there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub described: Option<Timestamp>,
}

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{OfferedType, Version};

/// The name under which a watch stands in its run.
#[doc(hidden)]
pub const WATCH_SCENARIO: &str = "watch::cluster";

/// What was under test and how it was observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// Absent when the history was made from logs and dumps.
    pub scenario: Option<ScenarioInfo>,
    pub environment: Option<EnvironmentInfo>,
    pub autoscaler: Autoscaler,
    /// The sources that were followed from start to end. Only their silence means something.
    pub coverage: BTreeSet<Source>,
    /// Set when dumps came without a capture time: each stands at the latest time found in it.
    pub clockless: bool,
    /// What was given as evidence and could not be read. A history that has any never holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<String>,
    pub limits: Limits,
    /// Set where Plumbline only looked on, at a cluster that was running before and that others use.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub watch: bool,
    /// Absent where Plumbline does not know how the controller was started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub controller: Option<ControllerConfig>,
    /// All that the cloud sells. Empty where Plumbline does not know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instance_types: Vec<OfferedType>,
}

/// How the controller was started. What is left out had its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ControllerConfig {
    pub feature_gates: BTreeMap<String, bool>,
    /// Karpenter's own documented settings, by variable. Other variables can hold secrets.
    pub settings: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScenarioInfo {
    /// `suite::name`
    pub name: String,
    pub summary: String,
    pub profiles: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EnvironmentInfo {
    pub name: String,
    pub kubernetes: Option<String>,
    /// The cloud and the kubelets are fake, so their share of any timing is made up.
    pub simulated: bool,
    /// What the controller ran from, where that is an image. It has its digest, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// How many zones the scenarios' node class spans, where Plumbline has chosen them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zones: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Autoscaler {
    /// The version can be unknown only in a history made from logs and dumps.
    Karpenter { version: Option<Version> },
    /// The built-in autoscaler, which answers to the promises of the newest Karpenter.
    Reference { defect: Option<String> },
}

impl Default for Autoscaler {
    fn default() -> Self {
        Self::Karpenter { version: None }
    }
}

impl std::fmt::Display for Autoscaler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Karpenter { version: Some(version) } => write!(f, "Karpenter {version}"),
            Self::Karpenter { version: None } => write!(f, "Karpenter of an unknown version"),
            Self::Reference { defect: Some(defect) } => write!(f, "reference with {defect}"),
            Self::Reference { defect: None } => write!(f, "reference"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Claims,
    Nodes,
    Pods,
    Pools,
    NodeClasses,
    Workloads,
    PodBudgets,
    VolumeAttachments,
    KubeEvents,
    Instances,
    CloudCalls,
    /// Deliveries and deletions of queue messages. What a scenario sends is always recorded.
    Queue,
    ApiWrites,
    Log,
}

/// How long things may take before a judge objects.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The slack on a promise: for a step that is due at once, or on top of one of Karpenter's timers.
    pub reaction: SignedDuration,
    /// From launch to registration.
    pub join: SignedDuration,
    /// From registration to initialization.
    pub initialize: SignedDuration,
    /// From the start of a deletion to its end.
    pub deletion: SignedDuration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            reaction: SignedDuration::from_mins(2),
            join: SignedDuration::from_mins(15),
            initialize: SignedDuration::from_mins(15),
            deletion: SignedDuration::from_mins(30),
        }
    }
}

use std::path::PathBuf;

use plumbline_settings::Duration;
use plumbline_world::Capability;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Condition, Name, NodeFilter, Role, fault::Inject};
use crate::manifests::{Kind, Manifest, Manifests};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Step {
    /// Creates objects or replaces them, as `kubectl apply` does.
    Apply(Apply),
    /// Changes an object with a JSON merge patch.
    Patch { object: Name, merge: serde_json::Map<String, Value> },
    /// Sets the replicas of a Deployment, a StatefulSet or a static NodePool.
    Scale { object: Name, replicas: u32 },
    /// Deletes an object.
    Delete(Name),
    /// Deletes the oldest such Node.
    DeleteNode(NodeFilter),
    /// Deletes the claim of the oldest such node.
    DeleteClaim(NodeFilter),
    /// Sends a notice about the oldest such node to the interruption queue.
    Interrupt { node: NodeFilter, notice: NoticeKind },
    /// Replaces the CRDs and the controller of `--upgrade-from` with those of `--karpenter`.
    Upgrade,
    /// Replaces the controller and leaves the CRDs, as `helm upgrade` does.
    UpgradeKeepingCrds,
    /// Kills the controller and starts it again.
    RestartController,
    /// Injects a fault, which lasts until it is healed or the scenario ends.
    Inject(Inject),
    /// Ends the fault of this name.
    Heal(String),
    /// Waits for a condition. If it does not come, the scenario is inconclusive.
    Wait(Condition),
    /// Waits for a condition. If it does not come, the scenario is violated.
    Expect(Condition),
    /// Does nothing for a time, such as `30s`.
    Pause(#[schemars(with = "String")] Duration),
    /// Waits until nothing more happens to nodes and pods.
    Settle,
    /// Launches a node from a copy of each Ready pool, puts a pod on it, and removes both.
    #[serde(skip)]
    TryPools {
        /// Also gives one replica, for that time, to each workload that has none.
        wakes_workloads: bool,
    },
    /// Notes what a history does not hold, such as the objects that were refused.
    #[serde(skip)]
    Observe,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Apply {
    /// Files or folders, relative to this file.
    pub files: Vec<PathBuf>,
    /// Manifests that are written out here.
    pub objects: Vec<serde_json::Map<String, Value>>,
    /// Go on if the API server refuses an object, as for the condition `refused`.
    pub may_be_refused: bool,
    #[serde(skip)]
    pub manifests: Manifests,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NoticeKind {
    SpotWarning,
    Rebalance,
    ScheduledChange,
}

impl Step {
    /// A refusal is only noted.
    pub fn try_to_apply(manifests: Manifests) -> Self {
        Self::Apply(Apply { may_be_refused: true, manifests, ..Apply::default() })
    }

    pub(crate) fn needs(&self) -> Vec<Capability> {
        match self {
            Self::Apply(apply) => apply.manifests.objects.values().flat_map(needs_of).collect(),
            Self::Interrupt { .. } => vec![Capability::Aws, Capability::InterruptionQueue],
            Self::Upgrade => vec![Capability::Upgrade],
            Self::UpgradeKeepingCrds => {
                vec![Capability::Upgrade, Capability::FakeCloud, Capability::ApiProxy]
            }
            Self::RestartController => vec![Capability::OwnController],
            Self::Inject(inject) => vec![inject.need()],
            Self::TryPools { .. } | Self::Observe => vec![Capability::FakeCloud],
            _ => Vec::new(),
        }
    }

    pub(crate) fn names(&self) -> Vec<(&Name, Role)> {
        match self {
            Self::Patch { object, .. } | Self::Scale { object, .. } | Self::Delete(object) => {
                vec![(object, Role::Any)]
            }
            Self::DeleteNode(node) | Self::DeleteClaim(node) | Self::Interrupt { node, .. } => {
                node.names()
            }
            Self::Wait(condition) | Self::Expect(condition) => condition.names(),
            _ => Vec::new(),
        }
    }
}

fn needs_of(manifest: &Manifest) -> Option<Capability> {
    match manifest.id.kind {
        // These act on every pod or pool, whoever's it is.
        Kind::PriorityClass | Kind::NodeOverlay => Some(Capability::ApiProxy),
        Kind::NodeClass => Some(Capability::Aws),
        _ => {
            let requirements = manifest.items("/spec/template/spec/requirements").iter();
            let mut keys = requirements.filter_map(|it| it["key"].as_str());
            keys.any(|key| key.contains("k8s.aws/")).then_some(Capability::Aws)
        }
    }
}

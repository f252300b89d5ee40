use std::{collections::BTreeSet, time::Duration};

use jiff::SignedDuration;
use plumbline_history::{Autoscaler, EnvironmentInfo, Limits, Source, keys};
use plumbline_world::{Capability, Deadlines, Description};
use serde_json::json;

use crate::{Release, parallelism};

const DEADLINES: Deadlines = Deadlines {
    wait: Duration::from_secs(150),
    limits: Limits {
        reaction: SignedDuration::from_secs(30),
        join: SignedDuration::from_secs(60),
        initialize: SignedDuration::from_secs(90),
        deletion: SignedDuration::from_secs(120),
    },
};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub autoscaler: AutoscalerChoice,
    pub upgrade_from: Option<Release>,
    /// More environment variables for the controller. A scenario's own settings go over them.
    pub controller_env: Vec<(String, String)>,
    /// How many scenarios run at once. By default, what the cores and the memory allow.
    pub jobs: Option<usize>,
    pub provider: Provider,
}

#[derive(Clone, Debug)]
pub enum AutoscalerChoice {
    Reference { defect: Option<String> },
    Karpenter(Release),
}

impl Default for AutoscalerChoice {
    fn default() -> Self {
        Self::Reference { defect: None }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Provider {
    /// The controller launches instances in the fake AWS, and fake kubelets run on them.
    #[default]
    Aws,
    /// The controller creates Nodes by itself, and fake kubelets adopt them.
    Other {
        /// With `apiVersion`, `kind` and `spec`.
        node_class: serde_json::Value,
        /// What every pool chooses from, or empty for all that the provider has.
        instance_types: Vec<String>,
    },
}

impl Provider {
    /// See [`plumbline_world::Scope::node_pool`].
    pub(crate) fn node_pool(&self) -> Option<serde_json::Value> {
        let Self::Other { instance_types, .. } = self else { return None };
        let requirement =
            json!({"key": keys::INSTANCE_TYPE, "operator": "In", "values": instance_types});
        (!instance_types.is_empty())
            .then(|| json!({"template": {"spec": {"requirements": [requirement]}}}))
    }
}

impl Options {
    /// What a [`crate::FakeSandbox`] with these options offers when it has a cluster to itself.
    pub fn describe(&self, name: &str) -> Description {
        let mut capabilities = BTreeSet::from([
            Capability::ApiProxy,
            Capability::NoVolumeDriver,
            Capability::OwnController,
            Capability::WholeCluster,
        ]);
        let mut coverage = BTreeSet::from([Source::ApiWrites, Source::Log]);
        if matches!(self.provider, Provider::Aws) {
            capabilities.extend([
                Capability::Aws,
                Capability::InterruptionQueue,
                Capability::FailedBoots,
                Capability::FakeKubelets,
                Capability::FakeCloud,
            ]);
            coverage.extend([Source::Instances, Source::CloudCalls, Source::Queue]);
        }
        let autoscaler = match &self.autoscaler {
            AutoscalerChoice::Reference { defect } => {
                Autoscaler::Reference { defect: defect.clone() }
            }
            AutoscalerChoice::Karpenter(release) => {
                capabilities.insert(Capability::FullKarpenter);
                capabilities.extend(self.upgrade_from.as_ref().map(|_| Capability::Upgrade));
                Autoscaler::Karpenter { version: Some(release.version()) }
            }
        };
        Description {
            info: EnvironmentInfo { name: name.to_owned(), kubernetes: None, simulated: true },
            autoscaler,
            capabilities,
            coverage,
            deadlines: DEADLINES,
            parallelism: self.jobs.unwrap_or_else(parallelism::sandboxes).max(1),
        }
    }
}

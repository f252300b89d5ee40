use std::{collections::BTreeSet, time::Duration};

use jiff::SignedDuration;
use plumbline_history::{Autoscaler, EnvironmentInfo, Limits, Source, keys};
use plumbline_world::{Capability, Deadlines, Description};
use serde_json::{Value, json};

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

/// The fields of an EC2NodeClass that name what only the user's own account has.
const ACCOUNT_FIELDS: [&str; 4] =
    ["role", "instanceProfile", "subnetSelectorTerms", "securityGroupSelectorTerms"];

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
    /// The controller creates Nodes by itself, and fake kubelets adopt them. With an `EC2NodeClass`
    /// it is as [`Self::Aws`], with that class as the default.
    Other {
        /// With `apiVersion`, `kind` and `spec`.
        node_class: serde_json::Value,
        /// What every pool chooses from, or empty for all that the provider has.
        instance_types: Vec<String>,
    },
}

impl Provider {
    pub(crate) fn is_aws(&self) -> bool {
        match self {
            Self::Aws => true,
            Self::Other { node_class, .. } => node_class["kind"] == "EC2NodeClass",
        }
    }

    /// The class that pools start from, given one whose instances join in the fake AWS.
    pub(crate) fn node_class(&self, working: Value) -> Value {
        let Self::Other { node_class, .. } = self else { return working };
        let mut class = node_class.clone();
        if self.is_aws() {
            let mut own = class["spec"].as_object().cloned().unwrap_or_default();
            own.retain(|field, _| !ACCOUNT_FIELDS.contains(&field.as_str()));
            class["spec"] = working["spec"].clone();
            json_patch::merge(&mut class["spec"], &own.into());
        }
        class
    }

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
    /// Refuses a `VERSION` that its controller contradicts, since skips and promises depend on it.
    /// Another provider logs its own release, while its `VERSION` is that of Karpenter's core.
    #[doc(hidden)]
    pub fn with_confirmed_versions(self) -> anyhow::Result<Self> {
        if let (Provider::Aws, AutoscalerChoice::Karpenter(release)) =
            (&self.provider, &self.autoscaler)
        {
            release.confirm_version()?;
            self.upgrade_from.iter().try_for_each(Release::confirm_version)?;
        }
        Ok(self)
    }

    /// What a [`crate::FakeSandbox`] with these options offers when it has a cluster to itself.
    pub fn describe(&self, name: &str) -> Description {
        let mut capabilities = BTreeSet::from([
            Capability::ApiProxy,
            Capability::NoVolumeDriver,
            Capability::OwnController,
            Capability::WholeCluster,
        ]);
        let mut coverage = BTreeSet::from([Source::ApiWrites, Source::Log]);
        if self.provider.is_aws() {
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
            info: EnvironmentInfo {
                name: name.to_owned(),
                simulated: true,
                zones: self.provider.is_aws().then_some(3),
                ..EnvironmentInfo::default()
            },
            autoscaler,
            capabilities,
            coverage,
            deadlines: DEADLINES,
            parallelism: self.jobs.unwrap_or_else(parallelism::sandboxes).max(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_ec2_node_class_keeps_all_but_what_names_their_account() {
        let class = |spec| json!({"kind": "EC2NodeClass", "spec": spec});
        let own = json!({"instanceProfile": "mine", "tags": {"a": "1"}, "kubelet": {"maxPods": 9}});
        let provider = Provider::Other { node_class: class(own), instance_types: Vec::new() };
        assert_eq!(
            provider.node_class(class(json!({"role": "fake", "tags": {"b": "2"}}))),
            class(json!({"role": "fake", "tags": {"a": "1", "b": "2"}, "kubelet": {"maxPods": 9}}))
        );
    }
}

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use jiff::SignedDuration;
use plumbline_history::{Autoscaler, Limits, Source, Version};
use plumbline_shared_cluster::ChartSettings;
use plumbline_world::{Capability, Deadlines, Description};
use serde::Deserialize;

use crate::route::Route;

/// Longer than those of `local`: kind's controller manager takes 50 s to notice a dead Node.
const DEADLINES: Deadlines = Deadlines {
    wait: Duration::from_mins(4),
    limits: Limits {
        reaction: SignedDuration::from_mins(1),
        join: SignedDuration::from_mins(2),
        initialize: SignedDuration::from_mins(2),
        deletion: SignedDuration::from_mins(3),
    },
};

/// The `kind:` section of an environment file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// kind's name for the cluster.
    pub cluster: ClusterName,
    /// The node image, which decides the version of Kubernetes.
    pub image: Option<String>,
    /// A kind configuration file.
    pub config: Option<PathBuf>,
    pub helm: ChartSettings,
    /// In place of the route that is worked out.
    pub route: Option<Route>,
}

impl Default for Settings {
    fn default() -> Self {
        let cluster = ClusterName("plumbline".into());
        Self { cluster, image: None, config: None, helm: ChartSettings::default(), route: None }
    }
}

/// It also names a folder.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct ClusterName(pub(crate) String);

impl TryFrom<String> for ClusterName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let valid =
            name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || "-.".contains(c));
        valid
            .then_some(Self(name))
            .ok_or("a cluster's name has lower-case letters, digits, - and .")
    }
}

pub struct Options {
    pub settings: Settings,
    pub deployment: Deployment,
    /// Leave a cluster that `up` created running, unless `up` failed.
    pub keep: bool,
    /// The user has agreed to a cluster of that name that Plumbline did not create.
    pub allow_foreign: bool,
}

/// Where the autoscaler runs.
pub enum Deployment {
    /// On this machine, as under `local`.
    Process(plumbline_local::Options),
    Helm {
        version: Option<Version>,
        variables: Vec<(String, String)>,
    },
}

impl Options {
    pub(crate) fn describe(&self) -> Result<Description> {
        let mut description = match &self.deployment {
            Deployment::Process(options) => options.describe("kind"),
            Deployment::Helm { version, .. } => {
                let mut description = plumbline_local::Options::default().describe("kind");
                description.autoscaler = self.settings.helm.autoscaler(*version)?;
                if matches!(description.autoscaler, Autoscaler::Karpenter { .. }) {
                    description.capabilities.insert(Capability::FullKarpenter);
                }
                description.capabilities.remove(&Capability::ApiProxy);
                description.capabilities.remove(&Capability::OwnController);
                description.coverage.remove(&Source::ApiWrites);
                description
            }
        };
        if self.allow_foreign {
            description.capabilities.remove(&Capability::WholeCluster);
        }
        Ok(Description { deadlines: DEADLINES, parallelism: 1, ..description })
    }
}

use std::{num::NonZeroU32, path::PathBuf};

use anyhow::Result;
use kube::config::Kubeconfig;
use plumbline_shared_cluster::{ControllerPods, kubeconfig_and_context};
use serde::Deserialize;

/// The `existing:` section of an environment file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// In place of `KUBECONFIG` and `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// The NodePool that scenarios' pools start from.
    pub node_pool: Option<String>,
    /// In place of the class that the NodePool names.
    pub node_class: Option<String>,
    /// The most CPUs that each of a scenario's pools may hold.
    pub cpu_limit: NonZeroU32,
    pub controller: ControllerPods,
    /// The nodes are fake, as with KWOK.
    pub simulated: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kubeconfig: None,
            context: None,
            node_pool: None,
            node_class: None,
            cpu_limit: const { NonZeroU32::new(32).unwrap() },
            controller: ControllerPods::default(),
            simulated: false,
        }
    }
}

impl Settings {
    /// The kubeconfig, and the name of the context that is meant.
    pub(crate) fn access(&self) -> Result<(Kubeconfig, String)> {
        kubeconfig_and_context(self.kubeconfig.as_deref(), self.context.clone())
    }
}

use std::{num::NonZeroU32, path::PathBuf};

use anyhow::{Context, Result, ensure};
use kube::config::Kubeconfig;
use plumbline_shared_cluster::ControllerPods;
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
        let kubeconfig = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path),
            None => Kubeconfig::read(),
        };
        // The cause would quote the file, and so its credentials.
        let kubeconfig = kubeconfig.map_err(|error| match error {
            kube::config::KubeconfigError::ReadConfig(cause, path) => {
                anyhow::anyhow!("cannot read the kubeconfig {}: {cause}", path.display())
            }
            _ => anyhow::anyhow!("the kubeconfig is not valid; `kubectl config view` says why"),
        })?;
        let known: Vec<_> = kubeconfig.contexts.iter().map(|it| it.name.as_str()).collect();
        let hint = format!("--context takes one of: {}", known.join(", "));
        let context = self.context.clone().or_else(|| kubeconfig.current_context.clone());
        let context = (context.filter(|name| !name.is_empty()))
            .with_context(|| format!("the kubeconfig has no current context; {hint}"))?;
        ensure!(known.contains(&&*context), "the kubeconfig has no context `{context}`; {hint}");
        Ok((kubeconfig, context))
    }
}

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use plumbline_control_plane::Crds;
use plumbline_world::{ControllerSettings, Progress};

use crate::{AutoscalerChoice, Options, Provider, controller, program::Program};

/// Checked options with their files read, from which a [`crate::FakeSandbox`] is built.
pub struct LoadedOptions {
    pub(crate) under_test: Arc<Program>,
    older: Option<Arc<Program>>,
    pub(crate) controller_env: Vec<(String, String)>,
    pub(crate) provider: Provider,
}

impl LoadedOptions {
    /// Also prepares this process, and tells the user if controllers will run unconfined.
    pub fn load(options: &Options, progress: &Progress) -> Result<Self> {
        for (name, value) in &options.controller_env {
            controller::check_variable(name, value)?;
        }
        let under_test = match &options.autoscaler {
            AutoscalerChoice::Karpenter(release) => Program::karpenter(release)?,
            AutoscalerChoice::Reference { defect } => {
                ensure!(options.upgrade_from.is_none(), "--upgrade-from needs --karpenter");
                ensure!(
                    options.provider.is_aws(),
                    "the reference autoscaler knows only AWS; name a controller with --karpenter"
                );
                Program::reference(defect.as_deref())?
            }
        };
        let older = options.upgrade_from.as_ref().map(Program::karpenter).transpose()?;
        plumbline_process::raise_open_file_limit();
        if let Some(error) = plumbline_process::confinement_error() {
            progress(&format!(
                "note: the controller runs unconfined, so its metrics and health ports are open on \
                 every interface: {error}"
            ));
        }
        Ok(Self {
            under_test: Arc::new(under_test),
            older: older.map(Arc::new),
            controller_env: options.controller_env.clone(),
            provider: options.provider.clone(),
        })
    }

    /// What the cluster must have before a sandbox with these settings starts.
    pub fn crds(&self, settings: &ControllerSettings) -> Result<&Crds> {
        Ok(&self.first_program(settings)?.crds)
    }

    pub(crate) fn first_program(&self, settings: &ControllerSettings) -> Result<&Arc<Program>> {
        match settings.starts_older {
            true => self.older.as_ref().context("this scenario needs --upgrade-from"),
            false => Ok(&self.under_test),
        }
    }
}

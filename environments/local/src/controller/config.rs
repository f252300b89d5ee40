//! How the controller starts, as a history's header tells it.

use std::{fs::File, io::Read};

use plumbline_fake_aws::Settings;
use plumbline_history::ControllerConfig;
use plumbline_world::ControllerSettings;

use super::variables::settings_variables;
use crate::{AutoscalerChoice, Options, Release};

impl Options {
    /// See [`plumbline_world::Environment::controller_config`].
    #[doc(hidden)]
    pub fn controller_config(&self, scenario: &ControllerSettings) -> Option<ControllerConfig> {
        let release = match &self.autoscaler {
            AutoscalerChoice::Karpenter(release) => Some(release),
            AutoscalerChoice::Reference { .. } => None,
        };
        let older = self.upgrade_from.as_ref().filter(|_| scenario.starts_older);
        if !release.into_iter().chain(older).all(is_started_directly) {
            return None;
        }
        let cluster = Settings::default().cluster_name;
        let variables = settings_variables(&self.controller_env, scenario, &cluster, &cluster);
        plumbline_evidence::controller_config(variables, release.map(Release::version))
    }
}

/// A script can give the controller settings of its own.
fn is_started_directly(release: &Release) -> bool {
    let mut start = [0; 2];
    let read = release.controller().and_then(|path| Ok(File::open(path)?.read_exact(&mut start)?));
    read.is_ok() && start != *b"#!"
}

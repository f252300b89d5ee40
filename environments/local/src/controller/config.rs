//! How the controller starts, as a history's header tells it.

use std::{collections::BTreeMap, fs::File, io::Read};

use plumbline_evidence::is_public_setting;
use plumbline_fake_aws::Settings;
use plumbline_history::{ControllerConfig, Version};
use plumbline_world::ControllerSettings;

use super::variables::{FEATURE_GATES, settings_variables};
use crate::{AutoscalerChoice, Options, Release};

/// Each with the first release that has it on unless told otherwise.
const GATES_ON_BY_DEFAULT: [(&str, Version); 1] = [("ReservedCapacity", Version::new(1, 6, 0))];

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
        let mut settings = BTreeMap::from_iter(variables);
        let given = settings.remove(FEATURE_GATES).unwrap_or_default();
        settings.retain(|name, value| is_public_setting(name, value));

        let defaults = (GATES_ON_BY_DEFAULT.into_iter())
            .filter(|(_, since)| release.is_some_and(|it| it.version() >= *since))
            .map(|(gate, _)| Some((gate.to_owned(), true)));
        let given = given.split(',').filter(|entry| !entry.is_empty()).map(feature_gate);
        let feature_gates = defaults.chain(given).collect::<Option<_>>()?;
        Some(ControllerConfig { feature_gates, settings })
    }
}

/// A script can give the controller settings of its own.
fn is_started_directly(release: &Release) -> bool {
    let mut start = [0; 2];
    let read = release.controller().and_then(|path| Ok(File::open(path)?.read_exact(&mut start)?));
    read.is_ok() && start != *b"#!"
}

/// `Name=true`, with the spellings of Go's `ParseBool`.
fn feature_gate(entry: &str) -> Option<(String, bool)> {
    let (name, value) = entry.split_once('=')?;
    let is_on = match value.trim() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => true,
        "0" | "f" | "F" | "false" | "False" | "FALSE" => false,
        _ => return None,
    };
    Some((name.trim().to_owned(), is_on))
}

//! Bottlerocket: the `settings.kubernetes` table of a TOML document.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{KubeletConfig, Pairs, flags};

#[derive(Deserialize)]
struct Document {
    settings: Settings,
}

#[derive(Deserialize)]
struct Settings {
    kubernetes: Kubernetes,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Kubernetes {
    node_labels: Pairs,
    /// `value:Effect` entries by key.
    node_taints: BTreeMap<String, Vec<String>>,
    max_pods: Option<u32>,
    kube_reserved: Pairs,
    system_reserved: Pairs,
    eviction_hard: Pairs,
}

pub fn read(text: &str, config: &mut KubeletConfig) -> Result<()> {
    let document: Document = toml::from_str(text).context("the user data is not valid settings")?;
    let settings = document.settings.kubernetes;
    for (key, entries) in settings.node_taints {
        for entry in entries {
            config.taints.push(flags::taint(&format!("{key}={entry}"))?);
        }
    }
    config.reserves_for_max_pods = true;
    config.labels = settings.node_labels;
    config.max_pods = settings.max_pods;
    config.kube_reserved = settings.kube_reserved;
    config.system_reserved = settings.system_reserved;
    config.eviction_hard = settings.eviction_hard;
    Ok(())
}

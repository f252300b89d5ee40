//! Reads a kubelet's settings out of an instance's user data.

mod bottlerocket;
mod flags;
mod nodeadm;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::core::v1::Taint;

use super::{Bootstrap, Format};

type Pairs = BTreeMap<String, String>;

#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KubeletConfig {
    /// Memory is reserved for `max_pods` pods, not for as many as the network interfaces allow.
    pub reserves_for_max_pods: bool,
    pub labels: Pairs,
    pub taints: Vec<Taint>,
    pub max_pods: Option<u32>,
    pub pods_per_core: Option<u32>,
    pub kube_reserved: Pairs,
    pub system_reserved: Pairs,
    pub eviction_hard: Pairs,
}

impl KubeletConfig {
    /// Fails, with a message for the console, where a real image would not start its kubelet.
    pub fn read(text: &str) -> Result<Self> {
        let mut config = Self::default();
        match Bootstrap::read(text).formats.first() {
            Some(Format::NodeConfig) => nodeadm::read(text, &mut config).context("nodeadm")?,
            Some(Format::BootstrapScript) => {
                read_script(text, &mut config).context("bootstrap.sh")?
            }
            Some(Format::Toml) => {
                bottlerocket::read(text, &mut config).context("early-boot-config")?
            }
            Some(Format::PowerShell) | None => bail!("the user data does not start a kubelet"),
        }
        Ok(config)
    }
}

fn read_script(text: &str, config: &mut KubeletConfig) -> Result<()> {
    let Some((_, rest)) = text.rsplit_once("--kubelet-extra-args") else { return Ok(()) };
    let rest = rest.trim_start();
    let arguments =
        ['\'', '"'].iter().find_map(|quote| rest.strip_prefix(*quote)?.split_once(*quote));
    flags::read(arguments.context("--kubelet-extra-args needs a quoted value")?.0, config)
}

#[cfg(test)]
mod tests;

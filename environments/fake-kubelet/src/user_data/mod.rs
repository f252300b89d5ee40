//! Reads a kubelet's settings out of an instance's user data.

mod bottlerocket;
mod flags;
mod nodeadm;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::core::v1::Taint;

const BOOTSTRAP_SCRIPT: &str = "/etc/eks/bootstrap.sh";

type Pairs = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KubeletConfig {
    pub family: Family,
    pub labels: Pairs,
    pub taints: Vec<Taint>,
    pub max_pods: Option<u32>,
    pub pods_per_core: Option<u32>,
    pub kube_reserved: Pairs,
    pub system_reserved: Pairs,
    pub eviction_hard: Pairs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    #[default]
    Al2023,
    Al2,
    Bottlerocket,
}

impl Family {
    fn of_image(name: &str) -> Option<Self> {
        if name.contains("al2023") {
            Some(Self::Al2023)
        } else if name.starts_with("bottlerocket") {
            Some(Self::Bottlerocket)
        } else {
            name.starts_with("amazon-eks-").then_some(Self::Al2)
        }
    }

    fn of_user_data(text: &str) -> Option<Self> {
        if text.contains(nodeadm::KIND) {
            Some(Self::Al2023)
        } else if text.contains(BOOTSTRAP_SCRIPT) {
            Some(Self::Al2)
        } else {
            text.contains("[settings").then_some(Self::Bottlerocket)
        }
    }
}

/// Fails, in words for the console, where a real image would not start its kubelet.
pub fn read(text: &str, image_name: &str) -> Result<KubeletConfig> {
    let written_for =
        Family::of_user_data(text).context("the user data does not start a kubelet")?;
    let family = Family::of_image(image_name).unwrap_or(written_for);
    let mut config = KubeletConfig { family, ..KubeletConfig::default() };
    match (family, written_for) {
        (Family::Al2023, Family::Al2023) => nodeadm::read(text, &mut config).context("nodeadm")?,
        (Family::Al2, Family::Al2) => read_script(text, &mut config).context("bootstrap.sh")?,
        (Family::Bottlerocket, _) => {
            bottlerocket::read(text, &mut config).context("early-boot-config")?
        }
        (Family::Al2023, Family::Al2) => bail!("bootstrap.sh has been removed from AL2023 images"),
        (Family::Al2, Family::Al2023) => {
            bail!("cloud-init: Unhandled unknown content-type (application/node.eks.aws) userdata")
        }
        (_, Family::Bottlerocket) => bail!("cloud-init: Unhandled non-multipart userdata"),
    }
    Ok(config)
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

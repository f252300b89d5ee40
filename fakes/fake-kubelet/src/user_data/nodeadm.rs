//! AL2023: `NodeConfig` documents, alone or as parts of a MIME archive. Later ones win.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Taint;
use serde::Deserialize;

use super::{KubeletConfig, Pairs, flags};

pub const KIND: &str = "NodeConfig";
const CONTENT_TYPE: &str = "application/node.eks.aws";

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeConfig {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    kubelet: Kubelet,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kubelet {
    config: Inline,
    flags: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Inline {
    register_with_taints: Option<Vec<Taint>>,
    max_pods: Option<u32>,
    pods_per_core: Option<u32>,
    kube_reserved: Pairs,
    system_reserved: Pairs,
    eviction_hard: Pairs,
}

pub fn read(text: &str, config: &mut KubeletConfig) -> Result<()> {
    let mut arguments = Vec::new();
    for document in documents(&text.replace('\r', "")) {
        let parsed: NodeConfig = serde_saphyr::from_str(document).context("bad NodeConfig")?;
        let Kubelet { config: inline, flags } = parsed.spec.kubelet;
        if let Some(taints) = inline.register_with_taints {
            config.taints = taints;
        }
        config.max_pods = inline.max_pods.or(config.max_pods);
        config.pods_per_core = inline.pods_per_core.or(config.pods_per_core);
        config.kube_reserved.extend(inline.kube_reserved);
        config.system_reserved.extend(inline.system_reserved);
        config.eviction_hard.extend(inline.eviction_hard);
        arguments.extend(flags);
    }
    flags::read(&arguments.join(" "), config)
}

fn documents(text: &str) -> Vec<&str> {
    let Some(boundary) = boundary(text) else { return vec![text] };
    text.split(&format!("\n--{boundary}"))
        .filter_map(|part| part.split_once("\n\n"))
        .filter_map(|(headers, body)| headers.contains(CONTENT_TYPE).then_some(body))
        .collect()
}

fn boundary(text: &str) -> Option<&str> {
    let (headers, _) = text.trim_start().split_once("\n\n")?;
    let (_, rest) = headers.split_once("boundary=")?;
    Some(rest.split(['\n', ';']).next()?.trim_matches('"'))
}

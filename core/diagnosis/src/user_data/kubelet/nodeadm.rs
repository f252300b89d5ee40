//! AL2023: `NodeConfig` documents, alone or as parts of a MIME archive. Later ones win.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Taint;
use mail_parser::{MessageParser, MimeHeaders};
use serde::Deserialize;

use super::{KubeletConfig, Pairs, flags};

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
    for document in documents(text) {
        let parsed: NodeConfig = serde_saphyr::from_str(&document).context("bad NodeConfig")?;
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

fn documents(text: &str) -> Vec<String> {
    let archive = MessageParser::default().parse(text.trim_start());
    let Some(archive) = archive.filter(|it| it.root_part().is_multipart()) else {
        return vec![text.to_owned()];
    };
    let parts = archive.parts.iter().filter(|it| it.is_content_type("application", "node.eks.aws"));
    parts.map(|part| String::from_utf8_lossy(part.contents()).into_owned()).collect()
}

//! The MIME archive that an AL2023 image boots from.

use kube::ResourceExt;
use plumbline_history::{CapacityType, keys};
use serde_json::json;

use crate::{
    autoscaler::Autoscaler,
    model::{Claim, Class, nodes},
};

const NODE_CONFIG: &str = "application/node.eks.aws";

pub fn write(
    autoscaler: &Autoscaler,
    claim: &Claim,
    class: &Class,
    capacity: CapacityType,
) -> String {
    let mut labels = claim.labels().clone();
    labels.insert(keys::CAPACITY_TYPE.into(), capacity.name().into());
    let labels: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let spec = &claim.spec;
    let taints = [&spec.taints[..], &spec.startup_taints, &[nodes::unregistered_taint()]].concat();
    let config = json!({
        "apiVersion": "node.eks.aws/v1alpha1",
        "kind": "NodeConfig",
        "spec": {
            "cluster": {"name": autoscaler.settings.cluster_name, "apiServerEndpoint": autoscaler.eks.endpoint},
            "kubelet": {
                "config": {"registerWithTaints": taints},
                "flags": [format!("--node-labels={}", labels.join(","))],
            },
        },
    });
    let own = class.spec.user_data.as_deref().map(|text| {
        part(
            if text.trim_start().starts_with("#!") { "text/x-shellscript" } else { NODE_CONFIG },
            text,
        )
    });
    let (own, ours) = (own.unwrap_or_default(), part(NODE_CONFIG, &config.to_string()));
    format!(
        "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"//\"\n\n{own}{ours}--//--\n"
    )
}

fn part(content_type: &str, text: &str) -> String {
    format!("--//\nContent-Type: {content_type}\n\n{text}\n")
}

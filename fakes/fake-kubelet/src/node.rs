//! The Node that a kubelet registers.

use std::collections::BTreeMap;

use anyhow::Result;
use k8s_openapi::{
    api::core::v1::{Node, NodeAddress, NodeCondition, NodeSpec, NodeStatus, NodeSystemInfo},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use plumbline_diagnosis::KubeletConfig;
use plumbline_fake_aws::Machine;
use plumbline_history::keys;

use crate::{conditions, host::Host, resources::Resources};

/// Without it Kubernetes attaches no volume to a Node.
pub const ATTACH_DETACH: &str = "volumes.kubernetes.io/controller-managed-attach-detach";

/// A Node, as the watch last showed it.
#[derive(Clone, Debug, PartialEq)]
pub enum ObservedNode {
    NotYet,
    Conditions(Vec<NodeCondition>),
    Gone,
}

impl ObservedNode {
    pub fn is_ready(&self) -> bool {
        matches!(self, Self::Conditions(stored) if conditions::is_ready(stored))
    }
}

/// The Node as it is once the cloud controller manager has initialized it.
pub fn describe(
    machine: &Machine,
    host: &Host,
    config: &KubeletConfig,
    version: &str,
) -> Result<Node> {
    let capacity = Resources::capacity(machine, config);
    Ok(Node {
        metadata: ObjectMeta {
            name: Some(host.node_name.clone()),
            labels: Some(labels(machine, config)),
            annotations: Some([(ATTACH_DETACH.into(), "true".into())].into()),
            ..ObjectMeta::default()
        },
        spec: Some(NodeSpec {
            provider_id: Some(machine.provider_id.clone()),
            taints: Some(config.taints.clone()),
            ..NodeSpec::default()
        }),
        status: Some(NodeStatus {
            addresses: Some(addresses(machine)),
            allocatable: Some(capacity.allocatable(machine, config)?.to_list()),
            capacity: Some(capacity.to_list()),
            conditions: Some(host.conditions.borrow().to_report(&[])),
            node_info: Some(system_info(machine, version)),
            ..NodeStatus::default()
        }),
    })
}

fn labels(machine: &Machine, config: &KubeletConfig) -> BTreeMap<String, String> {
    let mut labels = config.labels.clone();
    let offering = &machine.offering;
    let facts = [
        (keys::HOSTNAME, machine.private_dns_name.as_str()),
        ("kubernetes.io/os", "linux"),
        ("beta.kubernetes.io/os", "linux"),
        (keys::ARCHITECTURE, machine.architecture.name()),
        ("beta.kubernetes.io/arch", machine.architecture.name()),
        (keys::INSTANCE_TYPE, &offering.instance_type),
        ("beta.kubernetes.io/instance-type", &offering.instance_type),
        (keys::ZONE, &offering.zone),
        ("failure-domain.beta.kubernetes.io/zone", &offering.zone),
        ("topology.k8s.aws/zone-id", &machine.zone_id),
        ("topology.kubernetes.io/region", &machine.region),
        ("failure-domain.beta.kubernetes.io/region", &machine.region),
    ];
    labels.extend(facts.map(|(key, value)| (key.to_owned(), value.to_owned())));
    labels
}

fn addresses(machine: &Machine) -> Vec<NodeAddress> {
    let address = |kind: &str, address| NodeAddress { type_: kind.into(), address };
    vec![
        address("InternalIP", machine.private_ip.to_string()),
        address("InternalDNS", machine.private_dns_name.clone()),
        address("Hostname", machine.private_dns_name.clone()),
    ]
}

fn system_info(machine: &Machine, version: &str) -> NodeSystemInfo {
    let numbers = version.trim_start_matches('v').split('.').chain(["0"]);
    NodeSystemInfo {
        architecture: machine.architecture.name().into(),
        operating_system: "linux".into(),
        os_image: machine.image_name.clone(),
        kubelet_version: format!("v{}", numbers.take(3).collect::<Vec<_>>().join(".")),
        container_runtime_version: "fake://0".into(),
        ..NodeSystemInfo::default()
    }
}

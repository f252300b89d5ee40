//! What is asked once, at the start.

use anyhow::{Context, Result};
use plumbline_history::keys;
use serde::Deserialize;

use super::{Aws, Form, Items};
use crate::{cluster::Labels, scheduling::Resources};

const MIB: u64 = 1 << 20;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EksCluster {
    pub version: String,
    pub endpoint: String,
}

#[derive(Clone, Debug)]
pub struct InstanceType {
    pub name: String,
    pub labels: Labels,
    pub capacity: Resources,
    pub zones: Vec<String>,
}

impl InstanceType {
    pub fn new(name: &str, architecture: &str, vcpus: u64, memory_mib: u64, pods: u64) -> Self {
        let (family, size) = name.split_once('.').unwrap_or((name, ""));
        let (category, rest) =
            family.split_at(family.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let generation = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        let labels = [
            (keys::INSTANCE_TYPE, name),
            (keys::ARCHITECTURE, kubernetes_architecture(architecture)),
            ("kubernetes.io/os", "linux"),
            (keys::INSTANCE_CATEGORY, category),
            ("karpenter.k8s.aws/instance-family", family),
            ("karpenter.k8s.aws/instance-generation", generation),
            ("karpenter.k8s.aws/instance-size", size),
            ("karpenter.k8s.aws/instance-cpu", &vcpus.to_string()),
            ("karpenter.k8s.aws/instance-memory", &memory_mib.to_string()),
        ]
        .map(|(key, value)| (key.to_owned(), value.to_owned()));
        let capacity = Resources { millicores: vcpus * 1000, memory: memory_mib * MIB, pods };
        Self { name: name.into(), labels: labels.into(), capacity, zones: Vec::new() }
    }

    /// A little under what the kubelet will offer, so that whatever was planned fits.
    pub fn allocatable(&self) -> Resources {
        let Resources { millicores, memory, pods } = self.capacity;
        let reserved_memory = memory * 75 / 1000 + (11 * pods + 420) * MIB;
        Resources {
            millicores: millicores.saturating_sub(70 + millicores / 400),
            memory: memory.saturating_sub(reserved_memory) / MIB * MIB,
            pods,
        }
    }
}

pub(super) fn kubernetes_architecture(in_ec2: &str) -> &str {
    if in_ec2 == "x86_64" { "amd64" } else { in_ec2 }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TypeInfo {
    instance_type: String,
    processor_info: Processor,
    v_cpu_info: Cpus,
    memory_info: Memory,
    network_info: Network,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Processor {
    supported_architectures: Items<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cpus {
    default_v_cpus: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Memory {
    size_in_mi_b: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Network {
    network_cards: Items<Card>,
    ipv4_addresses_per_interface: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Card {
    maximum_network_interfaces: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TypeOffering {
    instance_type: String,
    location: String,
}

impl TypeInfo {
    fn offered(self, offerings: &[TypeOffering]) -> Option<InstanceType> {
        let interfaces = self.network_info.network_cards.item.first()?.maximum_network_interfaces;
        let pods =
            interfaces * self.network_info.ipv4_addresses_per_interface.saturating_sub(1) + 2;
        let architecture = self.processor_info.supported_architectures.item.last()?;
        let (vcpus, memory) = (self.v_cpu_info.default_v_cpus, self.memory_info.size_in_mi_b);
        let own = offerings.iter().filter(|it| it.instance_type == self.instance_type);
        Some(InstanceType {
            zones: own.map(|it| it.location.clone()).collect(),
            ..InstanceType::new(&self.instance_type, architecture, vcpus, memory, pods)
        })
    }
}

impl Aws {
    pub async fn cluster(&self, name: &str) -> Result<EksCluster> {
        #[derive(Deserialize)]
        struct Answer {
            cluster: EksCluster,
        }
        let request = self.http.get(format!("{}/clusters/{name}", self.endpoint));
        let body = self.send("eks", request).await.context("DescribeCluster")?;
        Ok(serde_json::from_str::<Answer>(&body).context("reading the cluster")?.cluster)
    }

    /// Smallest first, which stands in for cheapest.
    pub async fn catalog(&self) -> Result<Vec<InstanceType>> {
        let by_zone = Form::of("LocationType", "availability-zone");
        let offerings = self.describe("DescribeInstanceTypeOfferings", by_zone).await?;
        let infos: Vec<TypeInfo> = self.describe("DescribeInstanceTypes", Form::default()).await?;
        let mut types: Vec<_> = infos.into_iter().filter_map(|it| it.offered(&offerings)).collect();
        types.sort_by_key(|it| (it.capacity, it.name.clone()));
        Ok(types)
    }
}

//! What is asked once, at the start.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{
    client::{Aws, Items},
    form::Form,
};
use crate::model::InstanceType;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EksCluster {
    pub version: String,
    pub endpoint: String,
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
    network_cards: Items<NetworkCard>,
    ipv4_addresses_per_interface: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NetworkCard {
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

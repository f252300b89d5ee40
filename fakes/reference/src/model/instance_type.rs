use plumbline_history::{Offering, keys};

use super::{requirement::Labels, resources::Resources};

const MIB: u64 = 1 << 20;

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

    pub fn labels_as(&self, offering: &Offering) -> Labels {
        let mut labels = self.labels.clone();
        labels.insert(keys::ZONE.into(), offering.zone.clone());
        labels.insert(keys::CAPACITY_TYPE.into(), offering.capacity_type.name().into());
        labels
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

pub fn kubernetes_architecture(in_ec2: &str) -> &str {
    if in_ec2 == "x86_64" { "amd64" } else { in_ec2 }
}

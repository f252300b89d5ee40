use std::net::Ipv4Addr;

use plumbline_fault_board::TriggeredFault;
use plumbline_history::{Boot, InstanceId, InstanceState, Offering};
use tokio::sync::watch;

/// A launched instance, as the kubelet on it would see it.
pub struct Machine {
    pub id: InstanceId,
    /// `aws:///<zone>/<id>`
    pub provider_id: String,
    pub private_dns_name: String,
    pub private_ip: Ipv4Addr,
    pub offering: Offering,
    pub zone_id: String,
    pub region: String,
    pub architecture: Architecture,
    pub vcpus: u32,
    /// The nominal size, of which a real kernel keeps a few percent.
    pub memory_mib: u64,
    /// What its network interfaces allow. User data may set another limit.
    pub max_pods: u32,
    /// NVIDIA GPUs.
    pub gpus: u32,
    /// The size of the largest EBS volume.
    pub disk_gib: u64,
    /// Such as `amazon-eks-node-al2023-x86_64-standard-1.34-v20250101`.
    pub image_name: String,
    pub user_data: String,
    /// The cloud itself carries out [`Boot::Dies`]: the instance never reaches `running`.
    pub boot: Option<TriggeredFault<Boot>>,
    /// Starts at `pending`.
    pub state: watch::Receiver<InstanceState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    Amd64,
    Arm64,
}

impl Architecture {
    /// The value of the label `kubernetes.io/arch`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
        }
    }

    pub fn ec2_name(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "arm64",
        }
    }
}

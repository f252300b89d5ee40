use std::{
    collections::{HashMap, HashSet},
    net::Ipv4Addr,
    sync::Arc,
};

use jiff::Timestamp;
use plumbline_fault_board::TriggeredFault;
use plumbline_history::{Boot, CapacityType, Instance, InstanceId, InstanceState};
use tokio::sync::watch;

use super::{InstanceType, JoinFailure, Tags, TemplateData, images::Image, network::Subnet};
use crate::{Machine, REGION};

/// The size of the images' own root volume.
const DEFAULT_DISK_GIB: u64 = 20;

/// All that is chosen before an instance is launched.
#[derive(Clone)]
pub struct Launch {
    pub template: Arc<TemplateData>,
    pub image: Arc<Image>,
    pub instance_type: &'static InstanceType,
    pub subnet: Arc<Subnet>,
    pub capacity_type: CapacityType,
    pub tags: Tags,
}

#[derive(Clone, Copy)]
pub struct StateReason {
    pub code: &'static str,
    pub message: &'static str,
}

impl StateReason {
    pub const USER: Self =
        Self { code: "Client.UserInitiatedShutdown", message: "User initiated shutdown" };
    pub const SPOT: Self =
        Self { code: "Server.SpotInstanceTermination", message: "Spot instance termination" };
    pub const UNUSABLE_KEY: Self = Self {
        code: "Client.InvalidKMSKey.InvalidState",
        message: "The KMS key provided is in an incorrect state",
    };
    pub const INTERNAL_ERROR: Self =
        Self { code: "Server.InternalError", message: "Internal error on launch" };
}

/// An instance, with all that EC2 knows of it.
pub struct Host {
    /// The part that the history records.
    pub instance: Arc<Instance>,
    pub launch: Launch,
    pub private_ip: Ipv4Addr,
    pub profile_arn: Option<String>,
    /// Ids and names.
    pub groups: Vec<(String, String)>,
    pub state_reason: Option<StateReason>,
    pub impaired_since: Option<Timestamp>,
    pub join_failure: Option<JoinFailure>,
    pub console: String,
    pub(super) stale_reads: Option<TriggeredFault<()>>,
    pub(super) state: watch::Sender<InstanceState>,
}

impl Host {
    pub fn print(&mut self, line: &str) {
        self.console.extend([line, "\n"]);
    }

    /// From a range that is kept for tests, and so leads nowhere.
    pub fn public_ip(&self) -> Option<Ipv4Addr> {
        let Launch { template, subnet, .. } = &self.launch;
        let [.., high, low] = self.private_ip.octets();
        let has_one = template.public_ip.unwrap_or(subnet.gives_public_ips);
        has_one.then_some(Ipv4Addr::new(198, 18, high, low))
    }

    /// Tells the kubelet.
    pub fn publish_state(&self, state: InstanceState) {
        self.state.send_if_modified(|known| std::mem::replace(known, state) != state);
    }

    /// Whether the API admits that it exists.
    pub fn is_visible(&self) -> bool {
        self.stale_reads.as_ref().is_none_or(TriggeredFault::is_healed)
    }

    pub(super) fn machine(&self, boot: Option<TriggeredFault<Boot>>) -> Machine {
        let Launch { template, image, instance_type, subnet, .. } = &self.launch;
        let Instance { id, offering, private_dns_name, .. } = &*self.instance;
        let disks = template.volumes.iter().filter_map(|volume| volume.size_gib);
        Machine {
            id: id.clone(),
            provider_id: format!("aws:///{}/{id}", offering.zone),
            private_dns_name: private_dns_name.clone().unwrap_or_default(),
            private_ip: self.private_ip,
            offering: offering.clone(),
            zone_id: subnet.zone.id.into(),
            region: REGION.into(),
            architecture: instance_type.architecture,
            vcpus: instance_type.vcpus,
            memory_mib: instance_type.memory_mib,
            max_pods: instance_type.max_pods(),
            gpus: instance_type.gpus(),
            disk_gib: disks.max().unwrap_or(DEFAULT_DISK_GIB),
            image_name: image.name.clone(),
            user_data: String::from_utf8_lossy(&template.user_data).into_owned(),
            boot,
            state: self.state.subscribe(),
        }
    }
}

/// Every instance ever launched, in order.
#[derive(Default)]
pub struct Instances {
    hosts: Vec<Host>,
    positions: HashMap<InstanceId, usize>,
    /// By subnet id.
    leases: HashMap<String, Leases>,
}

#[derive(Default)]
struct Leases {
    in_use: HashSet<Ipv4Addr>,
    /// Addresses are handed out in a circle, so that a Node's name is not soon used again.
    next: u32,
}

impl Instances {
    pub fn iter(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter()
    }

    pub fn get(&self, id: &InstanceId) -> Option<&Host> {
        self.hosts.get(*self.positions.get(id)?)
    }

    pub fn get_mut(&mut self, id: &InstanceId) -> Option<&mut Host> {
        self.hosts.get_mut(*self.positions.get(id)?)
    }

    pub fn free_addresses(&self, subnet: &Subnet) -> u32 {
        subnet.capacity() - self.leases.get(&subnet.id).map_or(0, |it| it.in_use.len() as u32)
    }

    pub(super) fn add(&mut self, host: Host) {
        self.positions.insert(host.instance.id.clone(), self.hosts.len());
        self.hosts.push(host);
    }

    pub(super) fn lease_address(&mut self, subnet: &Subnet) -> Option<Ipv4Addr> {
        let leases = self.leases.entry(subnet.id.clone()).or_default();
        (0..subnet.capacity()).find_map(|_| {
            let address = subnet.address(leases.next);
            leases.next = (leases.next + 1) % subnet.capacity();
            leases.in_use.insert(address).then_some(address)
        })
    }

    pub(super) fn release_address(&mut self, id: &InstanceId) -> Option<()> {
        let host = self.hosts.get(*self.positions.get(id)?)?;
        self.leases.get_mut(&host.launch.subnet.id)?.in_use.remove(&host.private_ip);
        Some(())
    }
}

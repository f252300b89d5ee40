//! The instance types on offer. They are few, since the controller's work grows with their number.
//!
//! Names are real, because Karpenter looks them up in tables of its own. Sizes and on-demand prices
//! follow EC2's in us-east-1.

use std::sync::LazyLock;

use plumbline_history::{CapacityType, OfferedType, Resources};

use crate::Architecture::{self, Amd64, Arm64};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zone {
    pub name: &'static str,
    pub id: &'static str,
    /// The spot price as a share of the on-demand price.
    spot_share: f64,
}

pub const ZONES: [Zone; 3] = [
    Zone { name: "us-east-1a", id: "use1-az1", spot_share: 0.36 },
    Zone { name: "us-east-1b", id: "use1-az2", spot_share: 0.38 },
    Zone { name: "us-east-1c", id: "use1-az4", spot_share: 0.40 },
];

#[derive(Debug)]
pub struct InstanceType {
    pub name: String,
    pub architecture: Architecture,
    pub manufacturer: &'static str,
    pub vcpus: u32,
    pub memory_mib: u64,
    pub interfaces: u32,
    pub addresses_per_interface: u32,
    pub gpus: u32,
    /// In US dollars an hour.
    pub on_demand_price: f64,
}

/// Name, architecture, manufacturer, GiB for each vCPU, and the price of the size `large`.
const FAMILIES: [(&str, Architecture, &str, u64, f64); 9] = [
    ("c5", Amd64, "Intel", 2, 0.085),
    ("c6a", Amd64, "AMD", 2, 0.0765),
    ("c6g", Arm64, "AWS", 2, 0.068),
    ("m5", Amd64, "Intel", 4, 0.096),
    ("m6a", Amd64, "AMD", 4, 0.0864),
    ("m6g", Arm64, "AWS", 4, 0.077),
    ("r5", Amd64, "Intel", 8, 0.126),
    ("r6a", Amd64, "AMD", 8, 0.1134),
    ("r6g", Arm64, "AWS", 8, 0.1008),
];

/// Name, vCPUs, network interfaces, and addresses on each.
const SIZES: [(&str, u32, u32, u32); 4] =
    [("large", 2, 3, 10), ("xlarge", 4, 4, 15), ("2xlarge", 8, 4, 15), ("4xlarge", 16, 8, 30)];

/// Intel types with 4 GiB for each vCPU that follow no pattern: name, vCPUs, interfaces, addresses
/// on each, GPUs and price.
const IRREGULAR: [(&str, u32, u32, u32, u32, f64); 6] = [
    ("t3.large", 2, 3, 12, 0, 0.0832),
    ("t3.xlarge", 4, 4, 15, 0, 0.1664),
    ("t3.2xlarge", 8, 4, 15, 0, 0.3328),
    ("g4dn.xlarge", 4, 3, 10, 1, 0.526),
    ("g4dn.2xlarge", 8, 3, 10, 1, 0.752),
    ("g4dn.4xlarge", 16, 3, 10, 1, 1.204),
];

static CATALOGUE: LazyLock<Vec<InstanceType>> = LazyLock::new(|| {
    let regular = FAMILIES.into_iter().flat_map(|(family, architecture, maker, gib, price)| {
        SIZES.map(|(size, vcpus, interfaces, addresses_per_interface)| InstanceType {
            name: format!("{family}.{size}"),
            architecture,
            manufacturer: maker,
            vcpus,
            memory_mib: u64::from(vcpus) * gib * 1024,
            interfaces,
            addresses_per_interface,
            gpus: 0,
            on_demand_price: price * f64::from(vcpus / 2),
        })
    });
    let irregular =
        IRREGULAR.map(|(name, vcpus, interfaces, addresses, gpus, price)| InstanceType {
            name: name.into(),
            architecture: Amd64,
            manufacturer: "Intel",
            vcpus,
            memory_mib: u64::from(vcpus) * 4 * 1024,
            interfaces,
            addresses_per_interface: addresses,
            gpus,
            on_demand_price: price,
        });
    regular.chain(irregular).collect()
});

impl InstanceType {
    pub fn all() -> &'static [Self] {
        &CATALOGUE
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|instance_type| instance_type.name == name)
    }

    pub fn price(&self, capacity_type: CapacityType, zone: Zone) -> f64 {
        match capacity_type {
            CapacityType::OnDemand => self.on_demand_price,
            CapacityType::Spot => self.on_demand_price * zone.spot_share,
        }
    }

    /// Each interface keeps one address for itself, and two pods use the host's network.
    pub fn max_pods(&self) -> u32 {
        self.interfaces * (self.addresses_per_interface - 1) + 2
    }
}

/// The catalogue, as a history's header holds it.
pub fn offered_types() -> Vec<OfferedType> {
    let micros = |dollars: f64| (dollars * 1e6).round() as u64;
    let offered = |it: &InstanceType| OfferedType {
        name: it.name.clone(),
        architecture: it.architecture.name().into(),
        capacity: Resources::from_iter([
            (Resources::CPU, u64::from(it.vcpus) * 1000),
            (Resources::MEMORY, it.memory_mib << 20),
            (Resources::PODS, it.max_pods().into()),
        ]),
        on_demand_price: micros(it.on_demand_price),
        spot_prices: ZONES
            .map(|zone| (zone.name.into(), micros(it.price(CapacityType::Spot, zone))))
            .into(),
    };
    InstanceType::all().iter().map(offered).collect()
}

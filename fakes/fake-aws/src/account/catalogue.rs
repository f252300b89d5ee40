//! The instance types on offer. Their data file says where the figures come from.

use std::{str::FromStr, sync::LazyLock};

use plumbline_history::{CapacityType, OfferedType, Resources};

use crate::Architecture::{self, Amd64, Arm64};

const DATA: &str = include_str!("../../data/instance-types.csv");

/// Where the prices come from, for a report that shows them.
pub const PRICE_SOURCE: &str = "On-demand prices are the list prices of us-east-1 on 2026-07-06, \
    from the price table of Karpenter v1.14.0. Spot prices are made up, at 36% to 40% of those.";

const SMALL_FAMILIES: [&str; 11] =
    ["c5", "c6a", "c6g", "m5", "m6a", "m6g", "r5", "r6a", "r6g", "t3", "g4dn"];
const SMALL_SIZES: [&str; 4] = ["large", "xlarge", "2xlarge", "4xlarge"];

/// Which of EC2's instance types the fake sells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InstanceRange {
    /// 42 of them, since a controller's work grows with their number.
    #[default]
    Small,
    /// All that us-east-1 offers for Linux.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zone {
    pub name: &'static str,
    pub id: &'static str,
    /// The spot price as a share of the on-demand price.
    spot_share: f64,
    /// It is one of a user's, whose offerings are not known.
    sells_all: bool,
}

impl Zone {
    const fn new(name: &'static str, id: &'static str, spot_share: f64) -> Self {
        Self { name, id, spot_share, sells_all: false }
    }

    /// Zones are `Copy`, and an account is furnished once, so their names are leaked.
    pub fn mirrored(name: &str, id: &str) -> Self {
        let like = ZONES.into_iter().find(|zone| zone.name == name).unwrap_or(ZONES[0]);
        Self {
            name: String::from(name).leak(),
            id: String::from(id).leak(),
            sells_all: true,
            ..like
        }
    }
}

pub const ZONES: [Zone; 3] = [
    Zone::new("us-east-1a", "use1-az1", 0.36),
    Zone::new("us-east-1b", "use1-az2", 0.38),
    Zone::new("us-east-1c", "use1-az4", 0.40),
];

#[derive(Debug)]
pub struct InstanceType {
    pub name: String,
    /// In US dollars an hour.
    pub on_demand_price: f64,
    /// The last letters of the zones that offer it.
    zone_letters: &'static str,
    pub has_spot: bool,
    pub architecture: Architecture,
    pub manufacturer: &'static str,
    pub vcpus: u32,
    pub gigahertz: Option<f64>,
    pub memory_mib: u64,
    /// Absent for bare metal.
    pub hypervisor: Option<&'static str>,
    pub interfaces: u32,
    pub addresses_per_interface: u32,
    pub encrypts_in_transit: bool,
    /// Absent unless it is optimized for EBS by default.
    pub ebs_mbps: Option<u32>,
    pub nvme_gb: Option<u32>,
    pub accelerator: Option<Accelerator>,
}

#[derive(Clone, Copy, Debug)]
pub enum Accelerator {
    /// NVIDIA's. A share of one counts as none.
    Gpu {
        count: u32,
        memory_mib: u32,
        name: &'static str,
    },
    Neuron {
        count: u32,
        cores: u32,
        name: &'static str,
    },
}

/// Sorted by name. A test shows that no row is lost.
static CATALOGUE: LazyLock<Vec<InstanceType>> =
    LazyLock::new(|| rows().filter_map(InstanceType::read).collect());

fn rows() -> impl Iterator<Item = &'static str> {
    DATA.lines().filter(|line| !line.starts_with('#')).skip(1)
}

impl InstanceRange {
    pub(crate) fn types(self) -> impl Iterator<Item = &'static InstanceType> {
        CATALOGUE.iter().filter(move |it| self.includes(it))
    }

    pub(crate) fn named(self, name: &str) -> Option<&'static InstanceType> {
        let index = CATALOGUE.binary_search_by(|it| it.name.as_str().cmp(name)).ok()?;
        Some(&CATALOGUE[index]).filter(|it| self.includes(it))
    }

    /// As a history's header holds them, where the full range takes 270 kB.
    #[doc(hidden)]
    pub fn offered_types(self) -> Vec<OfferedType> {
        self.types().map(InstanceType::offered).collect()
    }

    #[doc(hidden)]
    pub fn offered_type(self, name: &str) -> Option<OfferedType> {
        self.named(name).map(InstanceType::offered)
    }

    fn includes(self, instance_type: &InstanceType) -> bool {
        let is_small =
            |(family, size)| SMALL_FAMILIES.contains(&family) && SMALL_SIZES.contains(&size);
        self == Self::Full || instance_type.name.split_once('.').is_some_and(is_small)
    }
}

impl InstanceType {
    fn read(row: &'static str) -> Option<Self> {
        let mut cells = row.split(',');
        let mut next = || cells.next().filter(|cell| !cell.is_empty());
        Some(Self {
            name: next()?.into(),
            on_demand_price: number(next())?,
            zone_letters: next()?,
            has_spot: next()? == "1",
            architecture: next()
                .and_then(|name| [Amd64, Arm64].into_iter().find(|it| it.name() == name))?,
            manufacturer: next()?,
            vcpus: number(next())?,
            gigahertz: number(next()),
            memory_mib: number(next())?,
            hypervisor: next(),
            interfaces: number(next())?,
            addresses_per_interface: number(next())?,
            encrypts_in_transit: next()? == "1",
            ebs_mbps: number(next()),
            nvme_gb: number(next()),
            accelerator: next().and_then(Accelerator::read),
        })
    }

    pub fn zones(&self) -> impl Iterator<Item = Zone> {
        let is_named = |zone: &Zone| zone.name.ends_with(|it| self.zone_letters.contains(it));
        ZONES.into_iter().filter(is_named)
    }

    pub fn is_sold(&self, capacity_type: CapacityType, zone: Zone) -> bool {
        (self.has_spot || capacity_type == CapacityType::OnDemand)
            && (zone.sells_all || self.zones().any(|own| own == zone))
    }

    pub fn is_bare_metal(&self) -> bool {
        self.name.contains(".metal")
    }

    pub fn gpus(&self) -> u32 {
        match self.accelerator {
            Some(Accelerator::Gpu { count, .. }) => count,
            _ => 0,
        }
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

    fn offered(&self) -> OfferedType {
        let micros = |dollars: f64| (dollars * 1e6).round() as u64;
        let spot_price =
            |zone: Zone| (zone.name.into(), micros(self.price(CapacityType::Spot, zone)));
        OfferedType {
            name: self.name.clone(),
            architecture: self.architecture.name().into(),
            capacity: Resources::from_iter([
                (Resources::CPU, u64::from(self.vcpus) * 1000),
                (Resources::MEMORY, self.memory_mib << 20),
                (Resources::PODS, self.max_pods().into()),
            ]),
            on_demand_price: micros(self.on_demand_price),
            spot_prices: self.zones().filter(|_| self.has_spot).map(spot_price).collect(),
        }
    }
}

impl Accelerator {
    fn read(cell: &'static str) -> Option<Self> {
        let [kind, count, size, name] = Vec::from_iter(cell.split(':')).try_into().ok()?;
        let (count, size) = (count.parse().ok()?, size.parse().ok()?);
        match kind {
            "gpu" => Some(Self::Gpu { count, memory_mib: size, name }),
            "neuron" => Some(Self::Neuron { count, cores: size, name }),
            _ => None,
        }
    }
}

fn number<T: FromStr>(cell: Option<&str>) -> Option<T> {
    cell?.parse().ok()
}

/// Those of the small range.
pub fn offered_types() -> Vec<OfferedType> {
    InstanceRange::Small.offered_types()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_found_by_its_name() {
        for row in rows() {
            let found = row.split(',').next().and_then(|name| InstanceRange::Full.named(name));
            assert_eq!(found.map(|it| it.accelerator.is_none()), Some(row.ends_with(',')), "{row}");
        }
    }

    #[test]
    fn the_full_range_keeps_a_header_under_300_kb() {
        let written = serde_json::to_string(&InstanceRange::Full.offered_types()).unwrap();
        assert!(written.len() < 300_000, "{}", written.len());
    }
}

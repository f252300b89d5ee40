//! The VPC.

use std::{net::Ipv4Addr, sync::Arc};

use plumbline_history::keys;

use super::{Tags, VARIANT_TAG, ZONES, Zone, fixed_id};

pub const VPC_ID: &str = "vpc-00000000000000001";
pub const STANDARD: &str = "standard";

#[derive(Debug)]
pub struct Subnet {
    pub id: String,
    pub zone: Zone,
    pub first: Ipv4Addr,
    pub prefix: u8,
    pub tags: Tags,
}

impl Subnet {
    /// AWS keeps the first four addresses and the last.
    pub fn capacity(&self) -> u32 {
        (1 << (32 - self.prefix)) - 5
    }

    pub fn address(&self, index: u32) -> Ipv4Addr {
        (self.first.to_bits() + 4 + index).into()
    }
}

pub struct SecurityGroup {
    pub id: String,
    pub name: String,
    pub tags: Tags,
}

pub struct Network {
    pub subnets: Vec<Arc<Subnet>>,
    pub groups: Vec<SecurityGroup>,
}

impl Network {
    pub fn new(cluster: &str) -> Self {
        let (mut subnets, mut groups) = (Vec::new(), Vec::new());
        for (v, variant) in [STANDARD, "spare"].into_iter().enumerate() {
            let mut tags: Tags = [(VARIANT_TAG.into(), variant.into())].into();
            if variant == STANDARD {
                tags.insert(keys::DISCOVERY_TAG.into(), cluster.into());
            }
            for (z, zone) in ZONES.into_iter().enumerate() {
                let first = Ipv4Addr::new(10, 0, (v * 3 + z) as u8 * 32, 0);
                let id = fixed_id("subnet", (v + 1) * 10 + z + 1);
                subnets.push(Subnet { id, zone, first, prefix: 19, tags: tags.clone() }.into());
            }
            groups.push(SecurityGroup { id: fixed_id("sg", v + 1), name: variant.into(), tags });
        }
        Self { subnets, groups }
    }

    pub fn subnet(&self, id: &str) -> Option<&Arc<Subnet>> {
        self.subnets.iter().find(|subnet| subnet.id == id)
    }

    pub fn group(&self, id: &str) -> Option<&SecurityGroup> {
        self.groups.iter().find(|group| group.id == id)
    }
}

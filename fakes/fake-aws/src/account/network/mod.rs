//! The VPC, and what it lets through.

mod firewalls;
mod layout;

use std::{fmt, net::Ipv4Addr, sync::Arc};

pub use firewalls::{AclEntry, Direction, NetworkAcl, Peer, Ports, Rule, SecurityGroup};

use super::{Tags, VARIANT_TAG, Zone};

pub const VPC_ID: &str = "vpc-00000000000000001";
pub const VPC_RANGE: Cidr = Cidr { first: Ipv4Addr::new(10, 0, 0, 0), prefix: 16 };
pub const ANYWHERE: Cidr = Cidr { first: Ipv4Addr::UNSPECIFIED, prefix: 0 };
pub const INTERNET_GATEWAY_ID: &str = "igw-00000000000000001";
/// The interface by which the cluster's private endpoint is reached.
const API_SERVER_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 31, 254);

const HTTPS: u16 = 443;
/// One of the ports from which Linux connects.
const EPHEMERAL: u16 = 40_000;
/// Stands for any address outside the VPC.
const OUTSIDE: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cidr {
    pub first: Ipv4Addr,
    pub prefix: u8,
}

impl Cidr {
    fn size(self) -> u64 {
        1 << (32 - self.prefix)
    }

    fn contains(self, address: Ipv4Addr) -> bool {
        let offset = address.to_bits().checked_sub(self.first.to_bits());
        offset.is_some_and(|offset| u64::from(offset) < self.size())
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.first, self.prefix)
    }
}

#[derive(Debug)]
pub struct Subnet {
    pub id: String,
    pub zone: Zone,
    pub range: Cidr,
    pub gives_public_ips: bool,
    /// Absent for the VPC's main table.
    pub route_table_id: Option<String>,
    pub acl_id: String,
    pub tags: Tags,
}

impl Subnet {
    /// AWS keeps the first four addresses and the last.
    pub fn capacity(&self) -> u32 {
        self.range.size() as u32 - 5
    }

    pub fn address(&self, index: u32) -> Ipv4Addr {
        (self.range.first.to_bits() + 4 + index).into()
    }
}

pub struct RouteTable {
    pub id: String,
    pub is_main: bool,
    /// Where `0.0.0.0/0` goes.
    pub default_route: Option<Gateway>,
}

pub enum Gateway {
    Internet,
    /// A route to one that no longer exists is a blackhole.
    Nat(String),
}

pub struct NatGateway {
    pub id: String,
    pub subnet_id: String,
    pub public_ip: Ipv4Addr,
}

pub struct VpcEndpoint {
    pub id: String,
    /// Such as `ecr.api`.
    pub service: String,
}

impl VpcEndpoint {
    /// A gateway is in every route table, and an interface has private DNS and admits the VPC.
    pub fn is_gateway(&self) -> bool {
        self.service == "s3"
    }
}

pub struct Network {
    pub subnets: Vec<Arc<Subnet>>,
    pub route_tables: Vec<RouteTable>,
    pub nat_gateways: Vec<NatGateway>,
    pub endpoints: Vec<VpcEndpoint>,
    pub acls: Vec<NetworkAcl>,
    pub groups: Vec<SecurityGroup>,
    /// The group of the control plane's interfaces.
    pub cluster_group_id: String,
}

/// An instance's place in the network.
pub struct Interface<'a> {
    pub subnet: &'a Subnet,
    pub address: Ipv4Addr,
    pub has_public_ip: bool,
    pub group_ids: &'a [String],
}

impl Network {
    pub fn subnet(&self, id: &str) -> Option<&Arc<Subnet>> {
        self.subnets.iter().find(|subnet| subnet.id == id)
    }

    pub fn subnet_ids(&self, is_wanted: impl Fn(&Subnet) -> bool) -> Vec<String> {
        self.subnets.iter().filter(|it| is_wanted(it)).map(|it| it.id.clone()).collect()
    }

    /// Those of the control plane and of the usual node class.
    pub fn standard_subnets(&self) -> impl Iterator<Item = &Arc<Subnet>> {
        self.subnets.iter().filter(|subnet| subnet.tags[VARIANT_TAG] == layout::STANDARD)
    }

    pub fn group(&self, id: &str) -> Option<&SecurityGroup> {
        self.groups.iter().find(|group| group.id == id)
    }

    pub fn nat_gateway(&self, id: &str) -> Option<&NatGateway> {
        self.nat_gateways.iter().find(|gateway| gateway.id == id)
    }

    pub fn has_route_to_ec2(&self, from: &Interface) -> bool {
        self.has_ec2_endpoint()
            || match self.default_route(from.subnet) {
                Some(Gateway::Internet) => from.has_public_ip,
                Some(Gateway::Nat(id)) => {
                    let subnet = self.nat_gateway(id).and_then(|nat| self.subnet(&nat.subnet_id));
                    matches!(subnet.and_then(|it| self.default_route(it)), Some(Gateway::Internet))
                }
                None => false,
            }
    }

    pub fn lets_through_to_ec2(&self, from: &Interface) -> bool {
        // Interface endpoints lie in the same subnets as the control plane.
        let address = if self.has_ec2_endpoint() { API_SERVER_ADDRESS } else { OUTSIDE };
        self.lets_out(from, address, &[])
    }

    pub fn lets_through_to_api_server(&self, from: &Interface) -> bool {
        let admits = |group: &SecurityGroup| {
            group.allows(Direction::Inbound, HTTPS, from.address, from.group_ids)
        };
        self.lets_out(from, API_SERVER_ADDRESS, std::slice::from_ref(&self.cluster_group_id))
            && self.group(&self.cluster_group_id).is_some_and(admits)
    }

    /// Groups remember connections, but an ACL must also let the reply in.
    fn lets_out(&self, from: &Interface, to: Ipv4Addr, groups_there: &[String]) -> bool {
        let mut groups = from.group_ids.iter().filter_map(|id| self.group(id));
        let acl_allows = |acl: &NetworkAcl| {
            acl.allows(Direction::Outbound, HTTPS, to)
                && acl.allows(Direction::Inbound, EPHEMERAL, to)
        };
        groups.any(|group| group.allows(Direction::Outbound, HTTPS, to, groups_there))
            && self.acls.iter().find(|acl| acl.id == from.subnet.acl_id).is_some_and(acl_allows)
    }

    fn has_ec2_endpoint(&self) -> bool {
        self.endpoints.iter().any(|endpoint| endpoint.service == "ec2")
    }

    fn default_route(&self, subnet: &Subnet) -> Option<&Gateway> {
        let own = subnet.route_table_id.as_ref();
        let mut tables = self.route_tables.iter();
        tables.find(|it| own.map_or(it.is_main, |id| *id == it.id))?.default_route.as_ref()
    }
}

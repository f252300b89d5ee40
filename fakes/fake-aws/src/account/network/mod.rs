//! The VPC, and what it lets through.

mod firewalls;
mod layout;

use std::{net::Ipv4Addr, sync::Arc};

pub use firewalls::{ALL_PORTS, SecurityGroup};
use firewalls::{acl_allows, rules_allow};
use plumbline_diagnosis::cloud::{Acl, Endpoint, Ipv4Net, NatGateway, RouteTable};

use super::{Tags, VARIANT_TAG, Zone};
use crate::REGION;

pub const VPC_ID: &str = "vpc-00000000000000001";
pub const VPC_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 16);
pub const ANYWHERE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::UNSPECIFIED, 0);
pub const DEFAULT_ACL_ID: &str = "acl-00000000000000001";
pub const DHCP_OPTIONS_ID: &str = "dopt-00000000000000001";
pub const INTERNET_GATEWAY_ID: &str = "igw-00000000000000001";
/// The interface by which the cluster's private endpoint is reached.
const API_SERVER_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 31, 254);

const HTTPS: u16 = 443;
/// One of the ports from which Linux connects.
const EPHEMERAL: u16 = 40_000;
/// Stands for any address outside the VPC.
const OUTSIDE: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 1);

#[derive(Debug)]
pub struct Subnet {
    pub id: String,
    pub zone: Zone,
    pub range: Ipv4Net,
    pub gives_public_ips: bool,
    pub tags: Tags,
}

impl Subnet {
    /// AWS keeps the first four addresses and the last.
    pub fn capacity(&self) -> u32 {
        self.range.hostmask().to_bits() - 4
    }

    pub fn address(&self, index: u32) -> Ipv4Addr {
        (self.range.network().to_bits() + 4 + index).into()
    }
}

/// In the types that a diagnosis reads, and in order of their ids, as EC2 lists them.
pub struct Network {
    pub subnets: Vec<Arc<Subnet>>,
    pub route_tables: Vec<RouteTable>,
    pub nat_gateways: Vec<NatGateway>,
    pub endpoints: Vec<Endpoint>,
    pub acls: Vec<Acl>,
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

    /// Those of the control plane and of the usual node class.
    pub fn standard_subnets(&self) -> impl Iterator<Item = &Arc<Subnet>> {
        self.subnets.iter().filter(|subnet| subnet.tags[VARIANT_TAG] == layout::STANDARD)
    }

    pub fn group(&self, id: &str) -> Option<&SecurityGroup> {
        self.groups.iter().find(|group| group.id == id)
    }

    pub fn has_route_to_ec2(&self, from: &Interface) -> bool {
        let through_nat = |id| {
            let gateway = self.nat_gateways.iter().find(|it| it.id == id);
            gateway.and_then(|it| self.default_route(&it.subnet)) == Some(INTERNET_GATEWAY_ID)
        };
        self.has_ec2_endpoint()
            || match self.default_route(&from.subnet.id) {
                Some(INTERNET_GATEWAY_ID) => from.has_public_ip,
                target => target.is_some_and(through_nat),
            }
    }

    pub fn allows_to_ec2(&self, from: &Interface) -> bool {
        // Interface endpoints lie in the same subnets as the control plane.
        let address = if self.has_ec2_endpoint() { API_SERVER_ADDRESS } else { OUTSIDE };
        self.allows_outbound(from, address, &[])
    }

    pub fn allows_to_api_server(&self, from: &Interface) -> bool {
        let admits = |group: &SecurityGroup| {
            rules_allow(&group.inbound, HTTPS, from.address, from.group_ids)
        };
        self.allows_outbound(from, API_SERVER_ADDRESS, std::slice::from_ref(&self.cluster_group_id))
            && self.group(&self.cluster_group_id).is_some_and(admits)
    }

    /// Groups remember connections, but an ACL must also let the reply in.
    fn allows_outbound(&self, from: &Interface, to: Ipv4Addr, groups_there: &[String]) -> bool {
        let mut groups = from.group_ids.iter().filter_map(|id| self.group(id));
        let acl = self.acls.iter().find(|acl| acl.subnets.contains(&from.subnet.id));
        groups.any(|group| rules_allow(&group.outbound, HTTPS, to, groups_there))
            && acl.is_some_and(|it| {
                acl_allows(it, true, HTTPS, to) && acl_allows(it, false, EPHEMERAL, to)
            })
    }

    fn has_ec2_endpoint(&self) -> bool {
        self.endpoints
            .iter()
            .any(|endpoint| endpoint.service == format!("com.amazonaws.{REGION}.ec2"))
    }

    /// Where `0.0.0.0/0` goes. A subnet that no table names uses the main one.
    fn default_route(&self, subnet: &String) -> Option<&str> {
        let own = self.route_tables.iter().find(|it| it.subnets.contains(subnet));
        let table = own.or(self.route_tables.iter().find(|it| it.is_main))?;
        table.routes.iter().find(|it| it.destination == ANYWHERE).map(|it| &*it.target)
    }
}

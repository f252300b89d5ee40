//! The network that every account starts with: some parts work, and each of the rest has one flaw.

use std::{net::Ipv4Addr, sync::Arc};

use plumbline_history::keys;

use super::{
    ANYWHERE, AclEntry, Cidr,
    Direction::{Inbound, Outbound},
    Gateway, HTTPS, NatGateway, Network, NetworkAcl, Peer, Ports, RouteTable, Rule, SecurityGroup,
    Subnet, VPC_RANGE, VpcEndpoint,
};
use crate::{
    Settings,
    account::{Tags, VARIANT_TAG, ZONES, fixed_id},
};

/// The variant that the discovery tag selects.
pub(super) const STANDARD: &str = "standard";

#[derive(Clone, Copy, PartialEq)]
enum Routes {
    Main = 1,
    ToNat,
    ToInternet,
    LocalOnly,
    ToDeletedNat,
    ToStrandedNat,
}

#[derive(Clone, Copy, PartialEq)]
enum Acl {
    Open = 1,
    DeniesHttpsInVpc,
    DeniesReplies,
}

/// Each has a subnet in every zone: variant, prefix length, routes and ACL.
const SUBNETS: [(&str, u8, Routes, Acl); 9] = [
    (STANDARD, 19, Routes::ToNat, Acl::Open),
    ("spare", 20, Routes::Main, Acl::Open),
    ("public", 24, Routes::ToInternet, Acl::Open),
    ("public-no-ip", 24, Routes::ToInternet, Acl::Open),
    ("isolated", 24, Routes::LocalOnly, Acl::Open),
    ("blackhole", 24, Routes::ToDeletedNat, Acl::Open),
    ("stranded-nat", 24, Routes::ToStrandedNat, Acl::Open),
    ("acl-blocks-api", 24, Routes::ToNat, Acl::DeniesHttpsInVpc),
    ("acl-blocks-replies", 24, Routes::ToNat, Acl::DeniesReplies),
];

impl Network {
    pub fn new(settings: &Settings) -> Self {
        let subnets = subnets(&settings.cluster_name);
        let nat_in = |number, variant: &str| {
            let subnet = subnets.iter().find(|subnet| subnet.tags[VARIANT_TAG] == variant)?;
            Some(NatGateway {
                id: fixed_id("nat", number),
                subnet_id: subnet.id.clone(),
                public_ip: Ipv4Addr::new(198, 19, 0, number as u8),
            })
        };
        let endpoints = settings.vpc_endpoints.iter().zip(1..).map(|(service, number)| {
            VpcEndpoint { id: fixed_id("vpce", number), service: service.clone() }
        });
        Self {
            nat_gateways: nat_in(1, "public").into_iter().chain(nat_in(2, "isolated")).collect(),
            subnets,
            route_tables: route_tables(),
            endpoints: endpoints.collect(),
            acls: acls(),
            groups: groups(&settings.cluster_name),
            cluster_group_id: fixed_id("sg", 1),
        }
    }
}

fn tags(variant: &str, cluster: &str) -> Tags {
    let discovery = (variant == STANDARD).then(|| (keys::DISCOVERY_TAG.into(), cluster.into()));
    discovery.into_iter().chain([(VARIANT_TAG.into(), variant.into())]).collect()
}

/// Ranges are dealt out in order, largest first, which keeps each aligned to its size.
fn subnets(cluster: &str) -> Vec<Arc<Subnet>> {
    let mut subnets = Vec::new();
    let mut first = VPC_RANGE.first;
    for ((variant, prefix, routes, acl), tens) in SUBNETS.into_iter().zip(1..) {
        for (zone, units) in ZONES.into_iter().zip(1..) {
            let range = Cidr { first, prefix };
            first = Ipv4Addr::from(first.to_bits() + range.size() as u32);
            subnets.push(Arc::new(Subnet {
                id: fixed_id("subnet", tens * 10 + units),
                zone,
                range,
                gives_public_ips: variant == "public",
                route_table_id: (routes != Routes::Main).then(|| fixed_id("rtb", routes as usize)),
                acl_id: fixed_id("acl", acl as usize),
                tags: tags(variant, cluster),
            }));
        }
    }
    subnets
}

fn route_tables() -> Vec<RouteTable> {
    let nat = |number| Some(Gateway::Nat(fixed_id("nat", number)));
    let tables = [
        (Routes::Main, nat(1)),
        (Routes::ToNat, nat(1)),
        (Routes::ToInternet, Some(Gateway::Internet)),
        (Routes::LocalOnly, None),
        (Routes::ToStrandedNat, nat(2)),
        (Routes::ToDeletedNat, nat(3)),
    ];
    Vec::from(tables.map(|(routes, default_route)| RouteTable {
        id: fixed_id("rtb", routes as usize),
        is_main: routes == Routes::Main,
        default_route,
    }))
}

fn acls() -> Vec<NetworkAcl> {
    let allow = |direction, ports| AclEntry {
        number: 100,
        direction,
        ports,
        range: ANYWHERE,
        allows: true,
    };
    let open = |direction| allow(direction, Ports::All);
    let https = Ports::Tcp(HTTPS);
    let deny = AclEntry { number: 90, range: VPC_RANGE, allows: false, ..allow(Outbound, https) };
    let acls = [
        (Acl::Open, vec![open(Inbound), open(Outbound)]),
        (Acl::DeniesHttpsInVpc, vec![deny, open(Inbound), open(Outbound)]),
        (Acl::DeniesReplies, vec![allow(Inbound, https), open(Outbound)]),
    ];
    Vec::from(acls.map(|(acl, mut entries)| {
        let last = |direction| AclEntry { number: 32767, allows: false, ..open(direction) };
        entries.extend([Inbound, Outbound].map(last));
        NetworkAcl { id: fixed_id("acl", acl as usize), is_default: acl == Acl::Open, entries }
    }))
}

fn groups(cluster: &str) -> Vec<SecurityGroup> {
    let [standard, spare, unadmitted, no_egress] = [1, 2, 3, 4];
    let from = |number, ports| Rule {
        direction: Inbound,
        ports,
        peer: Peer::Group(fixed_id("sg", number)),
    };
    let from_cluster = || from(standard, Ports::All);
    let out = || Rule { direction: Outbound, ports: Ports::All, peer: Peer::Range(ANYWHERE) };
    let https = Ports::Tcp(HTTPS);
    let groups = [
        (
            standard,
            STANDARD,
            vec![from_cluster(), from(spare, https), from(no_egress, https), out()],
        ),
        (spare, "spare", vec![from_cluster(), out()]),
        (unadmitted, "unadmitted", vec![from_cluster(), out()]),
        (no_egress, "no-egress", vec![from_cluster()]),
    ];
    Vec::from(groups.map(|(number, variant, rules)| SecurityGroup {
        id: fixed_id("sg", number),
        name: variant.into(),
        rules,
        tags: tags(variant, cluster),
    }))
}

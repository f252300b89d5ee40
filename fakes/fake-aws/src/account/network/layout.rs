//! The network that every account starts with: some parts work, and each of the rest has one problem.

use std::{net::Ipv4Addr, sync::Arc};

use plumbline_diagnosis::cloud::{
    self, AclEntry, Endpoint, Ipv4Net, NatGateway, Peer, Route, RouteTable, Rule,
};
use plumbline_history::keys;

use super::{
    ALL_PORTS, ANYWHERE, HTTPS, INTERNET_GATEWAY_ID, Network, SecurityGroup, Subnet, VPC_RANGE,
};
use crate::{
    REGION, Settings,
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
        let nat_in = |number, variant| NatGateway {
            id: fixed_id("nat", number),
            subnet: subnet_ids(|name, _, _| name == variant).remove(0),
            state: "available".into(),
            public_ips: vec![Ipv4Addr::new(198, 19, 0, number as u8).into()],
        };
        let route_tables = route_tables();
        // S3's is a gateway in every route table. The others are interfaces that admit the VPC.
        let endpoints = settings.vpc_endpoints.iter().zip(1..).map(|(service, number)| {
            let is_gateway = service == "s3";
            Endpoint {
                id: fixed_id("vpce", number),
                service: format!("com.amazonaws.{REGION}.{service}"),
                is_available: true,
                has_private_dns: !is_gateway,
                route_tables: route_tables
                    .iter()
                    .filter(|_| is_gateway)
                    .map(|it| it.id.clone())
                    .collect(),
                subnets: subnet_ids(|name, _, _| name == STANDARD && !is_gateway),
                groups: Vec::new(),
            }
        });
        Self {
            subnets: subnets(&settings.cluster_name),
            nat_gateways: vec![nat_in(1, "public"), nat_in(2, "isolated")],
            endpoints: endpoints.collect(),
            route_tables,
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
    let mut first = VPC_RANGE.network();
    for ((variant, prefix, ..), tens) in SUBNETS.into_iter().zip(1..) {
        for (zone, units) in ZONES.into_iter().zip(1..) {
            let range = Ipv4Net::new_assert(first, prefix);
            first = Ipv4Addr::from(range.broadcast().to_bits() + 1);
            subnets.push(Arc::new(Subnet {
                id: fixed_id("subnet", tens * 10 + units),
                zone,
                range,
                gives_public_ips: variant == "public",
                tags: tags(variant, cluster),
            }));
        }
    }
    subnets
}

fn subnet_ids(is_wanted: impl Fn(&str, Routes, Acl) -> bool) -> Vec<String> {
    let rows = SUBNETS.into_iter().zip(1..).filter(|(it, _)| is_wanted(it.0, it.2, it.3));
    rows.flat_map(|(_, tens)| {
        (1..=ZONES.len()).map(move |units| fixed_id("subnet", tens * 10 + units))
    })
    .collect()
}

fn route_tables() -> Vec<RouteTable> {
    let to = |destination, target| Route { destination, target, is_blackhole: false };
    let nat = |number| to(ANYWHERE, fixed_id("nat", number));
    let tables = [
        (Routes::Main, Some(nat(1))),
        (Routes::ToNat, Some(nat(1))),
        (Routes::ToInternet, Some(to(ANYWHERE, INTERNET_GATEWAY_ID.into()))),
        (Routes::LocalOnly, None),
        (Routes::ToDeletedNat, Some(Route { is_blackhole: true, ..nat(3) })),
        (Routes::ToStrandedNat, Some(nat(2))),
    ];
    Vec::from(tables.map(|(routes, default_route)| RouteTable {
        id: fixed_id("rtb", routes as usize),
        is_main: routes == Routes::Main,
        subnets: subnet_ids(|_, own, _| own == routes && own != Routes::Main),
        routes: [to(VPC_RANGE, "local".into())].into_iter().chain(default_route).collect(),
    }))
}

fn acls() -> Vec<cloud::Acl> {
    let (inbound, outbound) = (false, true);
    let allow = |is_outbound, ports| AclEntry {
        number: 100,
        is_outbound,
        ports,
        range: ANYWHERE,
        allows: true,
    };
    let open = |direction| allow(direction, ALL_PORTS);
    let https = |direction| allow(direction, HTTPS..=HTTPS);
    let deny = AclEntry { number: 90, range: VPC_RANGE, allows: false, ..https(outbound) };
    let acls = [
        (Acl::Open, vec![open(inbound), open(outbound)]),
        (Acl::DeniesHttpsInVpc, vec![deny, open(inbound), open(outbound)]),
        (Acl::DeniesReplies, vec![https(inbound), open(outbound)]),
    ];
    Vec::from(acls.map(|(acl, mut entries)| {
        let last = |direction| AclEntry { number: 32767, allows: false, ..open(direction) };
        entries.extend([inbound, outbound].map(last));
        let subnets = subnet_ids(|_, _, own| own == acl);
        cloud::Acl { id: fixed_id("acl", acl as usize), subnets, entries }
    }))
}

fn groups(cluster: &str) -> Vec<SecurityGroup> {
    let [standard, spare, unadmitted, no_egress] = [1, 2, 3, 4];
    let from = |number, ports| Rule { ports, peer: Peer::Group(fixed_id("sg", number)) };
    let https = |number| from(number, HTTPS..=HTTPS);
    let out = || vec![Rule { ports: ALL_PORTS, peer: Peer::Range(ANYWHERE) }];
    let groups = [
        (standard, STANDARD, vec![https(spare), https(no_egress)], out()),
        (spare, "spare", vec![], out()),
        (unadmitted, "unadmitted", vec![], out()),
        (no_egress, "no-egress", vec![], vec![]),
    ];
    Vec::from(groups.map(|(number, variant, more_inbound, outbound)| SecurityGroup {
        id: fixed_id("sg", number),
        name: variant.into(),
        inbound: [vec![from(standard, ALL_PORTS)], more_inbound].concat(),
        outbound,
        tags: tags(variant, cluster),
    }))
}

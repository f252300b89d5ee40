//! The parts of a VPC that bear on TCP over IPv4.

use std::{net::Ipv4Addr, ops::RangeInclusive};

pub use ipnet::Ipv4Net;

pub type Ports = RangeInclusive<u16>;

/// The TCP ports that a rule of a group or an ACL is about, if any.
pub fn tcp_ports(protocol: &str, from: Option<i32>, to: Option<i32>) -> Option<Ports> {
    let port = |port: Option<i32>| u16::try_from(port?).ok();
    match protocol {
        "-1" => Some(0..=u16::MAX),
        "tcp" | "6" => Some(port(from).unwrap_or(0)..=port(to).unwrap_or(u16::MAX)),
        _ => None,
    }
}

/// A range in CIDR notation, or one address as a range.
pub fn range(text: &str) -> Option<Ipv4Net> {
    text.parse().ok().or_else(|| text.parse::<Ipv4Addr>().ok().map(Into::into))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subnet {
    pub id: String,
    pub vpc: String,
    pub range: Ipv4Net,
    pub gives_public_ips: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RouteTable {
    pub id: String,
    pub is_main: bool,
    pub subnets: Vec<String>,
    pub routes: Vec<Route>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub destination: Ipv4Net,
    /// The id of a gateway or an interface, whose prefix tells its kind.
    pub target: String,
    pub is_blackhole: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NatGateway {
    pub id: String,
    pub subnet: String,
    /// Such as `available`.
    pub state: String,
    /// A private gateway has none.
    pub public_ips: Vec<Ipv4Net>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub id: String,
    /// Such as `com.amazonaws.us-east-1.ec2`.
    pub service: String,
    pub is_available: bool,
    pub has_private_dns: bool,
    /// Those of a gateway endpoint.
    pub route_tables: Vec<String>,
    /// Those of an interface endpoint.
    pub subnets: Vec<String>,
    pub groups: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SecurityGroup {
    pub id: String,
    pub inbound: Vec<Rule>,
    pub outbound: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub ports: Ports,
    pub peer: Peer,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Peer {
    Range(Ipv4Net),
    Group(String),
    PrefixList,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Acl {
    pub id: String,
    pub subnets: Vec<String>,
    pub entries: Vec<AclEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AclEntry {
    pub number: i32,
    pub is_outbound: bool,
    pub ports: Ports,
    pub range: Ipv4Net,
    pub allows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DnsAttribute {
    Support,
    Hostnames,
}

impl DnsAttribute {
    /// The VPC's attribute.
    pub fn name(self) -> &'static str {
        match self {
            Self::Support => "enableDnsSupport",
            Self::Hostnames => "enableDnsHostnames",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DhcpOptions {
    pub domain_names: Vec<String>,
    pub name_servers: Vec<String>,
}

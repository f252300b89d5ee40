//! Security groups and network ACLs. A diagnosis has logic of its own, which this one checks.

use std::net::Ipv4Addr;

use plumbline_diagnosis::cloud::{Acl, AclEntry, Peer, Ports, Rule};

use crate::account::Tags;

/// Stands for every protocol. Any other range here is one TCP port.
pub const ALL_PORTS: Ports = 0..=u16::MAX;

pub struct SecurityGroup {
    pub id: String,
    pub name: String,
    pub inbound: Vec<Rule>,
    pub outbound: Vec<Rule>,
    pub tags: Tags,
}

/// `address` and `groups` are those of the other end.
pub fn rules_allow(rules: &[Rule], port: u16, address: Ipv4Addr, groups: &[String]) -> bool {
    rules.iter().filter(|it| it.ports.contains(&port)).any(|rule| match &rule.peer {
        Peer::Range(range) => range.contains(&address),
        Peer::Group(id) => groups.contains(id),
        Peer::PrefixList => false,
    })
}

/// The entries are in order of their numbers, and the first that fits decides.
pub fn acl_allows(acl: &Acl, is_outbound: bool, port: u16, address: Ipv4Addr) -> bool {
    let fits = |it: &&AclEntry| {
        it.is_outbound == is_outbound && it.ports.contains(&port) && it.range.contains(&address)
    };
    acl.entries.iter().find(fits).is_some_and(|entry| entry.allows)
}

//! Security groups and network ACLs.

use std::net::Ipv4Addr;

use super::Cidr;
use crate::account::Tags;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Inbound,
    Outbound,
}

#[derive(Clone, Copy)]
pub enum Ports {
    /// Of every protocol.
    All,
    Tcp(u16),
}

impl Ports {
    pub fn tcp(self) -> Option<u16> {
        match self {
            Self::All => None,
            Self::Tcp(port) => Some(port),
        }
    }

    fn include(self, port: u16) -> bool {
        self.tcp().is_none_or(|own| own == port)
    }
}

pub struct SecurityGroup {
    pub id: String,
    pub name: String,
    pub rules: Vec<Rule>,
    pub tags: Tags,
}

pub struct Rule {
    pub direction: Direction,
    pub ports: Ports,
    pub peer: Peer,
}

pub enum Peer {
    Range(Cidr),
    Group(String),
}

impl SecurityGroup {
    /// `address` and `groups` are those of the other end.
    pub(super) fn allows(
        &self,
        direction: Direction,
        port: u16,
        address: Ipv4Addr,
        groups: &[String],
    ) -> bool {
        let rules = self.rules.iter();
        let mut rules = rules.filter(|it| it.direction == direction && it.ports.include(port));
        rules.any(|rule| match &rule.peer {
            Peer::Range(range) => range.contains(address),
            Peer::Group(id) => groups.contains(id),
        })
    }
}

pub struct NetworkAcl {
    pub id: String,
    pub is_default: bool,
    /// In order of their numbers.
    pub entries: Vec<AclEntry>,
}

pub struct AclEntry {
    pub number: u16,
    pub direction: Direction,
    pub ports: Ports,
    pub range: Cidr,
    pub allows: bool,
}

impl NetworkAcl {
    /// The first entry that fits decides.
    pub(super) fn allows(&self, direction: Direction, port: u16, address: Ipv4Addr) -> bool {
        let fits = |it: &&AclEntry| {
            it.direction == direction && it.ports.include(port) && it.range.contains(address)
        };
        self.entries.iter().find(fits).is_some_and(|entry| entry.allows)
    }
}

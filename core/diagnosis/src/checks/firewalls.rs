//! Whether security groups and network ACLs let an HTTPS connection through.

use std::net::Ipv4Addr;

use crate::cloud::{Acl, AclEntry, Ipv4Net, Peer, Ports, Rule};

pub const HTTPS: Ports = 443..=443;
/// The ports from which Linux connects.
pub const EPHEMERAL: Ports = 32768..=60999;
const PRIVATE: [Ipv4Net; 4] = [
    Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10),
    Ipv4Net::new_assert(Ipv4Addr::new(172, 16, 0, 0), 12),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 168, 0, 0), 16),
];

/// How much of some traffic a rule is about, or a firewall lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    None,
    Part,
    All,
}

impl Coverage {
    /// Of traffic that may go to any of several ends.
    pub fn across(coverages: impl IntoIterator<Item = Self>) -> Self {
        let mixed = |a, b| if a == b { a } else { Self::Part };
        coverages.into_iter().reduce(mixed).unwrap_or(Self::All)
    }
}

/// The other end of a connection.
#[derive(Clone, Copy, Debug)]
pub enum Address {
    /// Some public address of AWS's.
    Internet,
    Within(Ipv4Net),
}

pub fn is_private(range: Ipv4Net) -> bool {
    PRIVATE.iter().any(|private| private.contains(&range))
}

/// `groups` are those of the other end.
pub fn through_groups<'a>(
    rules: impl IntoIterator<Item = &'a Rule>,
    address: Address,
    groups: &[String],
) -> Coverage {
    let coverage = |rule: &Rule| match &rule.peer {
        Peer::Range(range) => of_addresses(*range, address),
        Peer::Group(id) if groups.contains(id) => Coverage::All,
        Peer::Group(_) => Coverage::None,
        Peer::PrefixList => Coverage::Part,
    };
    let coverages = rules.into_iter().map(|rule| coverage(rule).min(of_ports(&rule.ports, &HTTPS)));
    coverages.max().unwrap_or(Coverage::None)
}

/// The first entry that is about all of the traffic decides, unless an earlier one takes a part.
pub fn through_acl(acl: &Acl, is_outbound: bool, ports: &Ports, address: Address) -> Coverage {
    let mut entries: Vec<_> =
        acl.entries.iter().filter(|it| it.is_outbound == is_outbound).collect();
    entries.sort_by_key(|entry| entry.number);
    let coverage = |it: &AclEntry| of_addresses(it.range, address).min(of_ports(&it.ports, ports));
    let decider = entries.iter().position(|entry| coverage(entry) == Coverage::All);
    let allows = decider.is_some_and(|index| entries[index].allows);
    // Shutting out a few public addresses is common, and they are not AWS's.
    let is_blocklist = |it: &AclEntry| {
        !it.allows && matches!(address, Address::Internet) && it.range.prefix_len() > 0
    };
    let is_exception =
        |it: &&AclEntry| it.allows != allows && coverage(it) == Coverage::Part && !is_blocklist(it);
    match (entries[..decider.unwrap_or(entries.len())].iter().any(is_exception), allows) {
        (true, _) => Coverage::Part,
        (false, true) => Coverage::All,
        (false, false) => Coverage::None,
    }
}

fn of_addresses(rule: Ipv4Net, address: Address) -> Coverage {
    match address {
        Address::Within(range) if rule.contains(&range) => Coverage::All,
        Address::Within(range) if range.contains(&rule) => Coverage::Part,
        Address::Internet if rule.prefix_len() == 0 => Coverage::All,
        Address::Internet if !is_private(rule) => Coverage::Part,
        _ => Coverage::None,
    }
}

fn of_ports(rule: &Ports, wanted: &Ports) -> Coverage {
    if rule.contains(wanted.start()) && rule.contains(wanted.end()) {
        Coverage::All
    } else if rule.start() <= wanted.end() && wanted.start() <= rule.end() {
        Coverage::Part
    } else {
        Coverage::None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is its number, whether it allows, its range and its ports.
    fn replies(entries: &[(i32, bool, &str, Ports)], address: Address) -> Coverage {
        let entry = |(number, allows, range, ports): &(i32, bool, &str, Ports)| AclEntry {
            number: *number,
            is_outbound: false,
            ports: ports.clone(),
            range: range.parse().unwrap(),
            allows: *allows,
        };
        let entries = entries.iter().map(entry).collect();
        through_acl(
            &Acl { id: String::new(), subnets: vec![], entries },
            false,
            &EPHEMERAL,
            address,
        )
    }

    #[test]
    fn the_lowest_number_decides_and_no_entry_denies() {
        let all = |number, allows| (number, allows, "0.0.0.0/0", 0..=65535);
        assert_eq!(replies(&[all(200, false), all(100, true)], Address::Internet), Coverage::All);
        assert_eq!(replies(&[all(200, true), all(100, false)], Address::Internet), Coverage::None);
        assert_eq!(replies(&[], Address::Internet), Coverage::None);
    }

    #[test]
    fn an_entry_for_some_ports_or_addresses_neither_opens_nor_shuts() {
        let subnet = Address::Within("10.0.0.0/24".parse().unwrap());
        assert_eq!(replies(&[(1, true, "0.0.0.0/0", 49152..=65535)], subnet), Coverage::Part);
        assert_eq!(replies(&[(1, true, "10.0.0.0/25", 0..=65535)], subnet), Coverage::Part);
        assert_eq!(
            replies(&[(1, true, "10.0.0.0/8", 0..=65535)], Address::Internet),
            Coverage::None
        );
    }

    #[test]
    fn a_blocklist_does_not_shut_the_internet() {
        let entries =
            [(1, false, "203.0.113.0/24", 0..=65535), (2, true, "0.0.0.0/0", 1024..=65535)];
        assert_eq!(replies(&entries, Address::Internet), Coverage::All);
    }
}

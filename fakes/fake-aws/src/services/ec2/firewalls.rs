//! Security groups and network ACLs.

use plumbline_diagnosis::cloud::{Acl, AclEntry, Peer, Ports, Rule};

use super::{Listing, Outcome, one, tag_items};
use crate::{
    account::{
        Account, fixed_id,
        network::{ALL_PORTS, DEFAULT_ACL_ID, SecurityGroup, VPC_ID},
    },
    wire::{Params, Xml},
};

pub const GROUP_NOT_FOUND: &str = "InvalidGroup.NotFound";

pub fn describe_groups(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<SecurityGroup> {
        set: "securityGroupInfo",
        id: |it| it.id.clone(),
        by_id: Some(("GroupId", GROUP_NOT_FOUND)),
        tags: Some(|it| &it.tags),
        fields: &[
            ("group-id", |it| one(&it.id)),
            ("group-name", |it| one(&it.name)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer(params, &account.network.groups, |group| {
        Xml::new()
            .text("groupId", &group.id)
            .text("groupName", &group.name)
            .items("tagSet", tag_items(&group.tags))
            .text("vpcId", VPC_ID)
            .items("ipPermissions", group.inbound.iter().map(permission_xml))
            .items("ipPermissionsEgress", group.outbound.iter().map(permission_xml))
    })
}

fn permission_xml(rule: &Rule) -> Xml {
    let xml = ports_xml(rule, None);
    match &rule.peer {
        Peer::Range(range) => xml.items("ipRanges", [Xml::new().text("cidrIp", range)]),
        Peer::Group(id) => xml.items("groups", [Xml::new().text("groupId", id)]),
        Peer::PrefixList => xml,
    }
}

/// The two actions differ in how they write the port of a rule for all traffic.
fn ports_xml(rule: &Rule, any_port: Option<i32>) -> Xml {
    let port = tcp_port(&rule.ports);
    Xml::new()
        .text("ipProtocol", if port.is_some() { "tcp" } else { "-1" })
        .optional("fromPort", port.or(any_port))
        .optional("toPort", port.or(any_port))
}

fn tcp_port(ports: &Ports) -> Option<i32> {
    (*ports != ALL_PORTS).then(|| (*ports.start()).into())
}

pub fn describe_rules(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<(String, (&String, bool, &Rule))> {
        set: "securityGroupRuleSet",
        id: |(id, _)| id.clone(),
        by_id: Some(("SecurityGroupRuleId", "InvalidSecurityGroupRuleId.NotFound")),
        tags: None,
        fields: &[("group-id", |(_, (group_id, ..))| one(group_id))],
    };
    let rules = account.network.groups.iter().flat_map(|group| {
        let inbound = group.inbound.iter().map(|rule| (&group.id, false, rule));
        inbound.chain(group.outbound.iter().map(|rule| (&group.id, true, rule)))
    });
    let rules: Vec<_> = (1..).map(|number| fixed_id("sgr", number)).zip(rules).collect();
    listing.answer(params, &rules, |(id, (group_id, is_egress, rule))| {
        let xml = ports_xml(rule, Some(-1))
            .text("securityGroupRuleId", id)
            .text("groupId", group_id)
            .text("isEgress", is_egress);
        match &rule.peer {
            Peer::Range(range) => xml.text("cidrIpv4", range),
            Peer::Group(id) => xml.child("referencedGroupInfo", Xml::new().text("groupId", id)),
            Peer::PrefixList => xml,
        }
    })
}

pub fn describe_acls(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<Acl> {
        set: "networkAclSet",
        id: |acl| acl.id.clone(),
        by_id: Some(("NetworkAclId", "InvalidNetworkAclID.NotFound")),
        tags: None,
        fields: &[
            ("association.subnet-id", |acl| acl.subnets.clone()),
            ("default", |acl| one(acl.id == DEFAULT_ACL_ID)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer(params, &account.network.acls, |acl| {
        let association = |id| Xml::new().text("networkAclId", &acl.id).text("subnetId", id);
        Xml::new()
            .text("networkAclId", &acl.id)
            .text("vpcId", VPC_ID)
            .text("default", acl.id == DEFAULT_ACL_ID)
            .items("entrySet", acl.entries.iter().map(entry_xml))
            .items("associationSet", acl.subnets.iter().map(association))
    })
}

fn entry_xml(entry: &AclEntry) -> Xml {
    const TCP: i32 = 6;
    let port = tcp_port(&entry.ports);
    Xml::new()
        .text("ruleNumber", entry.number)
        .text("protocol", port.map_or(-1, |_| TCP))
        .text("ruleAction", if entry.allows { "allow" } else { "deny" })
        .text("egress", entry.is_outbound)
        .text("cidrBlock", entry.range)
        .optional_child("portRange", port.map(|it| Xml::new().text("from", it).text("to", it)))
}

//! Security groups and network ACLs.

use super::{
    Outcome,
    describe::{Listing, one},
    tag_items,
};
use crate::{
    account::{
        Account, fixed_id,
        network::{AclEntry, Direction, NetworkAcl, Peer, Rule, SecurityGroup, VPC_ID},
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
        let permissions =
            |direction| group.rules.iter().filter(move |it| it.direction == direction);
        Xml::new()
            .text("groupId", &group.id)
            .text("groupName", &group.name)
            .items("tagSet", tag_items(&group.tags))
            .text("vpcId", VPC_ID)
            .items("ipPermissions", permissions(Direction::Inbound).map(permission_xml))
            .items("ipPermissionsEgress", permissions(Direction::Outbound).map(permission_xml))
    })
}

fn permission_xml(rule: &Rule) -> Xml {
    let xml = ports_xml(rule, None);
    match &rule.peer {
        Peer::Range(range) => xml.items("ipRanges", [Xml::new().text("cidrIp", range)]),
        Peer::Group(id) => xml.items("groups", [Xml::new().text("groupId", id)]),
    }
}

/// The two actions differ in how they write the port of a rule for all traffic.
fn ports_xml(rule: &Rule, any_port: Option<i32>) -> Xml {
    let port = rule.ports.tcp().map(i32::from);
    Xml::new()
        .text("ipProtocol", if port.is_some() { "tcp" } else { "-1" })
        .optional("fromPort", port.or(any_port))
        .optional("toPort", port.or(any_port))
}

struct NumberedRule<'a> {
    id: String,
    group_id: &'a str,
    rule: &'a Rule,
}

pub fn describe_rules(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<NumberedRule> {
        set: "securityGroupRuleSet",
        id: |it| it.id.clone(),
        by_id: Some(("SecurityGroupRuleId", "InvalidSecurityGroupRuleId.NotFound")),
        tags: None,
        fields: &[("group-id", |it| one(it.group_id))],
    };
    let groups = account.network.groups.iter();
    let rules = groups.flat_map(|group| group.rules.iter().map(move |rule| (&*group.id, rule)));
    let rules = rules.zip(1..).map(|((group_id, rule), number)| NumberedRule {
        id: fixed_id("sgr", number),
        group_id,
        rule,
    });
    listing.answer(params, &rules.collect::<Vec<_>>(), |NumberedRule { id, group_id, rule }| {
        let xml = ports_xml(rule, Some(-1))
            .text("securityGroupRuleId", id)
            .text("groupId", group_id)
            .text("isEgress", rule.direction == Direction::Outbound);
        match &rule.peer {
            Peer::Range(range) => xml.text("cidrIpv4", range),
            Peer::Group(id) => xml.child("referencedGroupInfo", Xml::new().text("groupId", id)),
        }
    })
}

pub fn describe_acls(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<(&NetworkAcl, Vec<String>)> {
        set: "networkAclSet",
        id: |(acl, _)| acl.id.clone(),
        by_id: Some(("NetworkAclId", "InvalidNetworkAclID.NotFound")),
        tags: None,
        fields: &[
            ("association.subnet-id", |(_, subnets)| subnets.clone()),
            ("default", |(acl, _)| one(acl.is_default)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    let network = &account.network;
    let acls = network.acls.iter().map(|acl| (acl, network.subnet_ids(|it| it.acl_id == acl.id)));
    listing.answer(params, &acls.collect::<Vec<_>>(), |(acl, subnets)| {
        let association = |id| Xml::new().text("networkAclId", &acl.id).text("subnetId", id);
        Xml::new()
            .text("networkAclId", &acl.id)
            .text("vpcId", VPC_ID)
            .text("default", acl.is_default)
            .items("entrySet", acl.entries.iter().map(entry_xml))
            .items("associationSet", subnets.iter().map(association))
    })
}

fn entry_xml(entry: &AclEntry) -> Xml {
    const TCP: i32 = 6;
    let port = entry.ports.tcp();
    Xml::new()
        .text("ruleNumber", entry.number)
        .text("protocol", port.map_or(-1, |_| TCP))
        .text("ruleAction", if entry.allows { "allow" } else { "deny" })
        .text("egress", entry.direction == Direction::Outbound)
        .text("cidrBlock", entry.range)
        .optional_child("portRange", port.map(|it| Xml::new().text("from", it).text("to", it)))
}

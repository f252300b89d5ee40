//! From the items of a reply to facts.

use plumbline_diagnosis::cloud::*;
use plumbline_history::InstanceState;
use serde_json::Value;

use super::Element;

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(text).collect()
}

fn ranges(texts: Vec<String>) -> Vec<Ipv4Net> {
    texts.iter().filter_map(|text| range(text)).collect()
}

pub fn cluster(it: &Value) -> Cluster {
    let network = &it["resourcesVpcConfig"];
    let mut groups = vec![text(&network["clusterSecurityGroupId"])];
    groups.extend(texts(&network["securityGroupIds"]));
    Cluster {
        name: text(&it["name"]),
        version: text(&it["version"]),
        endpoint: text(&it["endpoint"]),
        certificate_authority: text(&it["certificateAuthority"]["data"]),
        authentication: Authentication::named(it["accessConfig"]["authenticationMode"].as_str()),
        vpc: text(&network["vpcId"]),
        subnets: texts(&network["subnetIds"]),
        groups,
        has_private_endpoint: network["endpointPrivateAccess"] == true,
        public_ranges: ranges(texts(&network["publicAccessCidrs"])),
    }
}

pub fn instance(it: Element) -> Instance {
    Instance {
        state: InstanceState::named(&it.text("instanceState/name")).unwrap_or_default(),
        state_reason: it.optional("stateReason/code"),
        image: it.text("imageId"),
        attachments: it.optional("subnetId").map(|subnet| Attachments {
            subnet,
            private_ip: range(&it.text("privateIpAddress")),
            public_ip: range(&it.text("ipAddress")),
            groups: it.texts("groupSet/item/groupId"),
            profile_arn: it.optional("iamInstanceProfile/arn"),
        }),
    }
}

pub fn subnet(it: Element) -> Option<Subnet> {
    Some(Subnet {
        id: it.text("subnetId"),
        vpc: it.text("vpcId"),
        range: range(&it.text("cidrBlock"))?,
        gives_public_ips: it.flag("mapPublicIpOnLaunch"),
    })
}

/// Each permission of the fake's has one peer.
pub fn security_group(it: Element) -> SecurityGroup {
    let rule = |it: Element| {
        let range = range(&it.text("ipRanges/item/cidrIp")).map(Peer::Range);
        Some(Rule {
            ports: tcp_ports(&it.text("ipProtocol"), it.number("fromPort"), it.number("toPort"))?,
            peer: range.or(it.optional("groups/item/groupId").map(Peer::Group))?,
        })
    };
    let rules = |path| it.all(path).into_iter().filter_map(rule).collect();
    SecurityGroup {
        id: it.text("groupId"),
        inbound: rules("ipPermissions/item"),
        outbound: rules("ipPermissionsEgress/item"),
    }
}

pub fn route_table(it: Element) -> RouteTable {
    let route = |it: Element| {
        Some(Route {
            destination: range(&it.text("destinationCidrBlock"))?,
            target: it.optional("gatewayId").or(it.optional("natGatewayId"))?,
            is_blackhole: it.text("state") == "blackhole",
        })
    };
    RouteTable {
        id: it.text("routeTableId"),
        is_main: it.flag("associationSet/item/main"),
        subnets: it.texts("associationSet/item/subnetId"),
        routes: it.all("routeSet/item").into_iter().filter_map(route).collect(),
    }
}

pub fn nat_gateway(it: Element) -> NatGateway {
    NatGateway {
        id: it.text("natGatewayId"),
        subnet: it.text("subnetId"),
        state: it.text("state"),
        public_ips: ranges(it.texts("natGatewayAddressSet/item/publicIp")),
    }
}

pub fn endpoint(it: Element) -> Endpoint {
    Endpoint {
        id: it.text("vpcEndpointId"),
        service: it.text("serviceName"),
        is_available: it.text("state") == "available",
        has_private_dns: it.flag("privateDnsEnabled"),
        route_tables: it.texts("routeTableIdSet/item"),
        subnets: it.texts("subnetIdSet/item"),
        groups: it.texts("groupSet/item/groupId"),
    }
}

pub fn acl(it: Element) -> Acl {
    let entry = |it: Element| {
        let (from, to) = (it.number("portRange/from"), it.number("portRange/to"));
        Some(AclEntry {
            number: it.number("ruleNumber")?,
            is_outbound: it.flag("egress"),
            ports: tcp_ports(&it.text("protocol"), from, to)?,
            range: range(&it.text("cidrBlock"))?,
            allows: it.text("ruleAction") == "allow",
        })
    };
    Acl {
        id: it.text("networkAclId"),
        subnets: it.texts("associationSet/item/subnetId"),
        entries: it.all("entrySet/item").into_iter().filter_map(entry).collect(),
    }
}

pub fn dhcp_options(reply: Element) -> DhcpOptions {
    let values = |key: &str| {
        let options = reply.all("dhcpOptionsSet/item/dhcpConfigurationSet/item").into_iter();
        let named = options.filter(|it| it.text("key") == key);
        named.flat_map(|it| it.texts("valueSet/item/value")).collect()
    };
    DhcpOptions { domain_names: values("domain-name"), name_servers: values("domain-name-servers") }
}

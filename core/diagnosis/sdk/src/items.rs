//! From the SDK's types to facts.

use aws_sdk_ec2::types as ec2;
use aws_sdk_eks::types as eks;
use plumbline_diagnosis::cloud::*;
use plumbline_history::InstanceState;

fn text(value: Option<&str>) -> String {
    value.unwrap_or_default().to_owned()
}

fn texts<T>(items: &[T], field: fn(&T) -> Option<&str>) -> Vec<String> {
    items.iter().filter_map(field).map(str::to_owned).collect()
}

pub fn cluster(it: &eks::Cluster) -> Option<Cluster> {
    let network = it.resources_vpc_config()?;
    let mode = it.access_config().and_then(|it| it.authentication_mode());
    let own_group = network.cluster_security_group_id.iter();
    Some(Cluster {
        name: text(it.name()),
        version: text(it.version()),
        endpoint: text(it.endpoint()),
        certificate_authority: text(it.certificate_authority().and_then(|it| it.data())),
        authentication: Authentication::named(mode.map(|it| it.as_str())),
        vpc: text(network.vpc_id()),
        subnets: network.subnet_ids().to_vec(),
        groups: own_group.chain(network.security_group_ids()).cloned().collect(),
        has_private_endpoint: network.endpoint_private_access(),
        public_ranges: network.public_access_cidrs().iter().filter_map(|it| range(it)).collect(),
    })
}

pub fn instance(it: &ec2::Instance) -> Instance {
    let state = it.state().and_then(|it| InstanceState::named(it.name()?.as_str()));
    Instance {
        state: state.unwrap_or_default(),
        state_reason: it.state_reason().and_then(|it| it.code.clone()),
        image: text(it.image_id()),
        attachments: it.subnet_id.clone().map(|subnet| Attachments {
            subnet,
            private_ip: it.private_ip_address().and_then(range),
            public_ip: it.public_ip_address().and_then(range),
            groups: texts(it.security_groups(), |it| it.group_id()),
            profile_arn: it.iam_instance_profile().and_then(|it| it.arn.clone()),
        }),
    }
}

pub fn subnet(it: &ec2::Subnet) -> Option<Subnet> {
    Some(Subnet {
        id: text(it.subnet_id()),
        vpc: text(it.vpc_id()),
        range: range(it.cidr_block()?)?,
        gives_public_ips: it.map_public_ip_on_launch() == Some(true),
    })
}

pub fn group(it: &ec2::SecurityGroup) -> SecurityGroup {
    let all = |permissions: &[_]| permissions.iter().filter_map(rules).flatten().collect();
    SecurityGroup {
        id: text(it.group_id()),
        inbound: all(it.ip_permissions()),
        outbound: all(it.ip_permissions_egress()),
    }
}

fn rules(it: &ec2::IpPermission) -> Option<Vec<Rule>> {
    let ports = tcp_ports(it.ip_protocol()?, it.from_port(), it.to_port())?;
    let ranges = it.ip_ranges().iter().filter_map(|it| range(it.cidr_ip()?)).map(Peer::Range);
    let groups = texts(it.user_id_group_pairs(), |it| it.group_id()).into_iter().map(Peer::Group);
    let peers = ranges.chain(groups).chain(it.prefix_list_ids().iter().map(|_| Peer::PrefixList));
    Some(peers.map(|peer| Rule { ports: ports.clone(), peer }).collect())
}

pub fn table(it: &ec2::RouteTable) -> RouteTable {
    RouteTable {
        id: text(it.route_table_id()),
        is_main: it.associations().iter().any(|it| it.main() == Some(true)),
        subnets: texts(it.associations(), |it| it.subnet_id()),
        routes: it.routes().iter().filter_map(route).collect(),
    }
}

fn route(it: &ec2::Route) -> Option<Route> {
    let targets = [
        it.gateway_id(),
        it.nat_gateway_id(),
        it.transit_gateway_id(),
        it.network_interface_id(),
        it.vpc_peering_connection_id(),
    ];
    Some(Route {
        destination: range(it.destination_cidr_block()?)?,
        target: targets.into_iter().flatten().next().unwrap_or("another network").to_owned(),
        is_blackhole: it.state() == Some(&ec2::RouteState::Blackhole),
    })
}

pub fn gateway(it: &ec2::NatGateway) -> NatGateway {
    let addresses = it.nat_gateway_addresses().iter();
    NatGateway {
        id: text(it.nat_gateway_id()),
        subnet: text(it.subnet_id()),
        state: text(it.state().map(|it| it.as_str())),
        public_ips: addresses.filter_map(|it| range(it.public_ip()?)).collect(),
    }
}

pub fn endpoint(it: &ec2::VpcEndpoint) -> Endpoint {
    Endpoint {
        id: text(it.vpc_endpoint_id()),
        service: text(it.service_name()),
        // The SDK spells the states with a capital, and EC2 without.
        is_available: it.state().is_some_and(|it| it.as_str().eq_ignore_ascii_case("available")),
        has_private_dns: it.private_dns_enabled() == Some(true),
        route_tables: it.route_table_ids().to_vec(),
        subnets: it.subnet_ids().to_vec(),
        groups: texts(it.groups(), |it| it.group_id()),
    }
}

pub fn acl(it: &ec2::NetworkAcl) -> Acl {
    Acl {
        id: text(it.network_acl_id()),
        subnets: texts(it.associations(), |it| it.subnet_id()),
        entries: it.entries().iter().filter_map(acl_entry).collect(),
    }
}

fn acl_entry(it: &ec2::NetworkAclEntry) -> Option<AclEntry> {
    let (from, to) = it.port_range().map(|it| (it.from, it.to)).unwrap_or_default();
    Some(AclEntry {
        number: it.rule_number()?,
        is_outbound: it.egress() == Some(true),
        ports: tcp_ports(it.protocol()?, from, to)?,
        range: range(it.cidr_block()?)?,
        allows: it.rule_action() == Some(&ec2::RuleAction::Allow),
    })
}

pub fn dhcp_options(it: &ec2::DhcpOptions) -> DhcpOptions {
    let values = |key| {
        let named = it.dhcp_configurations().iter().filter(|it| it.key() == Some(key));
        named.flat_map(|it| texts(it.values(), |it| it.value())).collect()
    };
    DhcpOptions { domain_names: values("domain-name"), name_servers: values("domain-name-servers") }
}

//! The ways out of a subnet.

use super::{
    Outcome,
    describe::{Listing, one},
};
use crate::{
    REGION,
    account::{
        Account,
        network::{
            ANYWHERE, Gateway, INTERNET_GATEWAY_ID, NatGateway, Network, RouteTable, VPC_ID,
            VPC_RANGE, VpcEndpoint,
        },
    },
    wire::{Params, Xml},
};

/// A table, and the ids of the subnets that name it.
type Associated<'a> = (&'a RouteTable, Vec<String>);

pub fn describe_tables(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<Associated> {
        set: "routeTableSet",
        id: |(table, _)| table.id.clone(),
        by_id: Some(("RouteTableId", "InvalidRouteTableID.NotFound")),
        tags: None,
        fields: &[
            ("association.subnet-id", |(_, subnets)| subnets.clone()),
            ("association.main", |(table, _)| one(table.is_main)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    let network = &account.network;
    let tables = network.route_tables.iter().map(|table| {
        (table, network.subnet_ids(|it| it.route_table_id.as_ref() == Some(&table.id)))
    });
    listing.answer(params, &tables.collect::<Vec<_>>(), |(table, subnets)| {
        let association = |main| Xml::new().text("routeTableId", &table.id).text("main", main);
        let explicit = subnets.iter().map(|id| association(false).text("subnetId", id));
        Xml::new()
            .text("routeTableId", &table.id)
            .text("vpcId", VPC_ID)
            .items("associationSet", explicit.chain(table.is_main.then(|| association(true))))
            .items("routeSet", routes(network, table))
    })
}

fn routes(network: &Network, table: &RouteTable) -> Vec<Xml> {
    let route = |target: &str, id: &str, is_active| {
        Xml::new().text(target, id).text("state", if is_active { "active" } else { "blackhole" })
    };
    let local = route("gatewayId", "local", true).text("destinationCidrBlock", VPC_RANGE);
    let default = table.default_route.as_ref().map(|gateway| match gateway {
        Gateway::Internet => route("gatewayId", INTERNET_GATEWAY_ID, true),
        Gateway::Nat(id) => route("natGatewayId", id, network.nat_gateway(id).is_some()),
    });
    let default = default.map(|route| route.text("destinationCidrBlock", ANYWHERE));
    let endpoints = network.endpoints.iter().filter(|it| it.is_gateway()).map(|endpoint| {
        route("gatewayId", &endpoint.id, true).text("destinationPrefixListId", "pl-00000001")
    });
    [local].into_iter().chain(default).chain(endpoints).collect()
}

pub fn describe_nat_gateways(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<NatGateway> {
        set: "natGatewaySet",
        id: |it| it.id.clone(),
        by_id: Some(("NatGatewayId", "NatGatewayNotFound")),
        tags: None,
        fields: &[
            ("nat-gateway-id", |it| one(&it.id)),
            ("subnet-id", |it| one(&it.subnet_id)),
            ("state", |_| one("available")),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer(params, &account.network.nat_gateways, |it| {
        Xml::new()
            .text("natGatewayId", &it.id)
            .text("subnetId", &it.subnet_id)
            .text("vpcId", VPC_ID)
            .text("state", "available")
            .text("connectivityType", "public")
            .items("natGatewayAddressSet", [Xml::new().text("publicIp", it.public_ip)])
    })
}

pub fn describe_internet_gateways(_: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<&str> {
        set: "internetGatewaySet",
        id: ToString::to_string,
        by_id: Some(("InternetGatewayId", "InvalidInternetGatewayID.NotFound")),
        tags: None,
        fields: &[("internet-gateway-id", |id| one(id)), ("attachment.vpc-id", |_| one(VPC_ID))],
    };
    listing.answer(params, [&INTERNET_GATEWAY_ID], |id| {
        let attachment = Xml::new().text("vpcId", VPC_ID).text("state", "available");
        Xml::new().text("internetGatewayId", id).items("attachmentSet", [attachment])
    })
}

pub fn describe_endpoints(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<VpcEndpoint> {
        set: "vpcEndpointSet",
        id: |it| it.id.clone(),
        by_id: Some(("VpcEndpointId", "InvalidVpcEndpointId.NotFound")),
        tags: None,
        fields: &[("service-name", |it| one(service_name(it))), ("vpc-id", |_| one(VPC_ID))],
    };
    listing.answer(params, &account.network.endpoints, |it| {
        let tables = account.network.route_tables.iter().filter(|_| it.is_gateway());
        let subnets = account.network.standard_subnets().filter(|_| !it.is_gateway());
        Xml::new()
            .items("subnetIdSet", subnets.map(|subnet| Xml::value(&subnet.id)))
            .text("vpcEndpointId", &it.id)
            .text("vpcEndpointType", if it.is_gateway() { "Gateway" } else { "Interface" })
            .text("vpcId", VPC_ID)
            .text("serviceName", service_name(it))
            .text("state", "available")
            .text("privateDnsEnabled", !it.is_gateway())
            .items("routeTableIdSet", tables.map(|table| Xml::value(&table.id)))
    })
}

fn service_name(endpoint: &VpcEndpoint) -> String {
    format!("com.amazonaws.{REGION}.{}", endpoint.service)
}

//! Route tables, gateways and VPC endpoints.

use plumbline_diagnosis::cloud::{Endpoint, NatGateway, RouteTable};

use super::{Listing, Outcome, one};
use crate::{
    account::Account,
    account::network::{INTERNET_GATEWAY_ID, Network, VPC_ID},
    wire::{Params, Xml},
};

pub fn describe_tables(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<RouteTable> {
        set: "routeTableSet",
        id: |table| table.id.clone(),
        by_id: Some(("RouteTableId", "InvalidRouteTableID.NotFound")),
        tags: None,
        fields: &[
            ("association.subnet-id", |table| table.subnets.clone()),
            ("association.main", |table| one(table.is_main)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer(params, &account.network.route_tables, |table| {
        let association = |main| Xml::new().text("routeTableId", &table.id).text("main", main);
        let explicit = table.subnets.iter().map(|id| association(false).text("subnetId", id));
        Xml::new()
            .text("routeTableId", &table.id)
            .text("vpcId", VPC_ID)
            .items("associationSet", explicit.chain(table.is_main.then(|| association(true))))
            .items("routeSet", routes(&account.network, table))
    })
}

fn routes(network: &Network, table: &RouteTable) -> Vec<Xml> {
    let route = |target: &str, id: &str, is_active| {
        Xml::new().text(target, id).text("state", if is_active { "active" } else { "blackhole" })
    };
    let own = table.routes.iter().map(|it| {
        let target = if it.target.starts_with("nat-") { "natGatewayId" } else { "gatewayId" };
        route(target, &it.target, !it.is_blackhole).text("destinationCidrBlock", it.destination)
    });
    let endpoints =
        network.endpoints.iter().filter(|it| it.route_tables.contains(&table.id)).map(|endpoint| {
            route("gatewayId", &endpoint.id, true).text("destinationPrefixListId", "pl-00000001")
        });
    own.chain(endpoints).collect()
}

pub fn describe_nat_gateways(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<NatGateway> {
        set: "natGatewaySet",
        id: |it| it.id.clone(),
        by_id: Some(("NatGatewayId", "NatGatewayNotFound")),
        tags: None,
        fields: &[
            ("nat-gateway-id", |it| one(&it.id)),
            ("subnet-id", |it| one(&it.subnet)),
            ("state", |_| one("available")),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer(params, &account.network.nat_gateways, |it| {
        let addresses = it.public_ips.iter().map(|ip| Xml::new().text("publicIp", ip.addr()));
        Xml::new()
            .text("natGatewayId", &it.id)
            .text("subnetId", &it.subnet)
            .text("vpcId", VPC_ID)
            .text("state", "available")
            .text("connectivityType", "public")
            .items("natGatewayAddressSet", addresses)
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
    let listing = Listing::<Endpoint> {
        set: "vpcEndpointSet",
        id: |it| it.id.clone(),
        by_id: Some(("VpcEndpointId", "InvalidVpcEndpointId.NotFound")),
        tags: None,
        fields: &[("service-name", |it| one(&it.service)), ("vpc-id", |_| one(VPC_ID))],
    };
    listing.answer(params, &account.network.endpoints, |it| {
        Xml::new()
            .items("subnetIdSet", it.subnets.iter().map(Xml::value))
            .text("vpcEndpointId", &it.id)
            .text("vpcEndpointType", if it.has_private_dns { "Interface" } else { "Gateway" })
            .text("vpcId", VPC_ID)
            .text("serviceName", &it.service)
            .text("state", "available")
            .text("privateDnsEnabled", it.has_private_dns)
            .items("routeTableIdSet", it.route_tables.iter().map(Xml::value))
    })
}

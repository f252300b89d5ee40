use super::{Notes, firewalls::is_private, undecidable};
use crate::{
    Confidence::{Likely, Possible},
    Fact, Facts,
    cloud::{NatGateway, Route, RouteTable},
    facts::Placement,
};

/// What a node pulls its first images through.
const REGISTRY: [&str; 3] = ["ecr.api", "ecr.dkr", "s3"];
const ADD_A_ROUTE: &str = "Route 0.0.0.0/0 to a NAT gateway in a public subnet, or give the VPC \
    endpoints for ec2, ecr.api, ecr.dkr and s3.";

/// How a node reaches the internet.
pub enum Egress<'a> {
    Direct,
    Nat(&'a NatGateway),
    None { evidence: String, fix: &'static str },
}

pub fn check(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    for placement in &facts.network.as_ref()?.places {
        notes.attempt(|notes| check_placement(facts, placement, notes));
    }
    Ok(())
}

fn check_placement(facts: &Facts, placement: &Placement, notes: &mut Notes) -> Fact<()> {
    let Egress::None { evidence, fix } = egress(placement)? else { return Ok(()) };
    refuse_proxy(facts)?;
    // Without private DNS, a hosted zone of the user's own may still lead to an endpoint.
    if placement.vpc.endpoints_of("ec2")?.is_empty() {
        notes.found(Likely, evidence, fix);
        return Ok(());
    }
    let table = &placement.vpc.table_of(&placement.subnet.id)?.id;
    for service in ["ec2"].into_iter().chain(REGISTRY) {
        let endpoints = placement.vpc.endpoints_of(service)?;
        if !endpoints.iter().any(|it| it.has_private_dns || it.route_tables.contains(table)) {
            notes.support(Possible, &evidence);
            notes.found(
                Possible,
                format!("no endpoint for {service} has private DNS or is in {table}"),
                format!("Give the VPC a working endpoint for {service}."),
            );
        }
    }
    Ok(())
}

pub fn refuse_proxy(facts: &Facts) -> Fact<()> {
    match &facts.user_data {
        Ok(it) if it.sets_proxy => undecidable("the user data sets a proxy, which is not followed"),
        _ => Ok(()),
    }
}

pub fn egress(placement: &Placement) -> Fact<Egress<'_>> {
    let subnet = &placement.subnet.id;
    let table = placement.vpc.table_of(subnet)?;
    let none =
        |problem: String, fix| Ok(Egress::None { evidence: format!("{subnet} {problem}"), fix });
    let Some(Route { target, is_blackhole, .. }) = default_route(table)? else {
        return none(format!("has no default route in {}", table.id), ADD_A_ROUTE);
    };
    let route = format!("has a default route in {} to {target}", table.id);
    if *is_blackhole {
        none(format!("{route}, which is a blackhole"), ADD_A_ROUTE)
    } else if target.starts_with("igw-") && placement.has_public_ip {
        Ok(Egress::Direct)
    } else if target.starts_with("igw-") {
        let fix =
            "Set associatePublicIPAddress: true in the node class, or select private subnets.";
        none(format!("{route}, but the node gets no public address"), fix)
    } else if target.starts_with("nat-") {
        match through_nat(placement, target)? {
            Ok(gateway) => Ok(Egress::Nat(gateway)),
            Err(problem) => none(format!("{route}, {problem}"), ADD_A_ROUTE),
        }
    } else {
        undecidable(format!("{subnet} {route}, which is not followed"))
    }
}

/// The gateway, or what is wrong with it.
fn through_nat<'a>(placement: &'a Placement, id: &str) -> Fact<Result<&'a NatGateway, String>> {
    let Some(gateway) = placement.vpc.nat_gateways.as_ref()?.iter().find(|it| it.id == id) else {
        return undecidable(format!("{id} is not listed, as happens in a shared VPC"));
    };
    if gateway.state != "available" {
        return Ok(Err(format!("which is {}", gateway.state)));
    }
    if gateway.subnet.is_empty() {
        return undecidable(format!("{id} is a regional NAT gateway, which is not followed"));
    }
    let unrouted =
        format!("whose own subnet {} has no route to an internet gateway", gateway.subnet);
    match default_route(placement.vpc.table_of(&gateway.subnet)?)? {
        None | Some(Route { is_blackhole: true, .. }) => Ok(Err(unrouted)),
        Some(Route { target, .. }) if target == id => Ok(Err(unrouted)),
        Some(Route { target, .. }) if !target.starts_with("igw-") => {
            undecidable(format!("{id} leads on to {target}, which is not followed"))
        }
        Some(_) if gateway.public_ips.is_empty() => Ok(Err("which has no public address".into())),
        Some(_) => Ok(Ok(gateway)),
    }
}

fn default_route(table: &RouteTable) -> Fact<Option<&Route>> {
    let (all, parts): (Vec<_>, Vec<_>) =
        table.routes.iter().partition(|it| it.destination.prefix_len() == 0);
    let leads_outside = |it: &&Route| it.target != "local" && !is_private(it.destination);
    if all.is_empty() && parts.iter().any(leads_outside) {
        return undecidable(format!("{} routes only some public addresses", table.id));
    }
    Ok(all.first().copied())
}

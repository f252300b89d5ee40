//! Follows a node's connections past every firewall on their way.

use super::{
    Notes,
    firewalls::{Address, Coverage, EPHEMERAL, HTTPS, through_acl, through_groups},
    routes::{Egress, egress, refuse_proxy},
    undecidable,
};
use crate::{
    Confidence::{Likely, Possible},
    Fact, Facts, Gap,
    cloud::{Cluster, SecurityGroup},
    facts::{Network, Placement},
};

pub fn aws(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    refuse_proxy(facts)?;
    each_placement(facts, notes, "EC2's API", |path, notes| {
        match path.placement.vpc.ec2_endpoint()? {
            Some(endpoint) => path.inside(&endpoint.subnets, &endpoint.groups, notes),
            None => path.outside(notes),
        }
    })
}

pub fn api_server(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let cluster = facts.cluster.as_ref()?;
    each_placement(facts, notes, "the API server", |path, notes| {
        let subnet = &path.placement.subnet;
        if subnet.vpc != cluster.vpc {
            notes.found(
                Possible,
                format!("{} is in {}, and the cluster in {}", subnet.id, subnet.vpc, cluster.vpc),
                "Select subnets and security groups of the cluster's VPC.",
            );
            Ok(())
        } else if cluster.has_private_endpoint {
            path.inside(&cluster.subnets, &cluster.groups, notes)
        } else {
            refuse_proxy(facts)?;
            notes.attempt(|notes| path.outside(notes));
            public_endpoint(cluster, path.placement, notes)
        }
    })
}

fn public_endpoint(cluster: &Cluster, placement: &Placement, notes: &mut Notes) -> Fact<()> {
    let turn_on = "Turn on the cluster's private endpoint";
    let addresses = match egress(placement)? {
        Egress::None { evidence, .. } => {
            let evidence = format!("the cluster has only a public endpoint, and {evidence}");
            notes.found(Likely, evidence, format!("{turn_on}."));
            return Ok(());
        }
        _ if cluster.public_ranges.iter().any(|it| it.prefix_len() == 0) => return Ok(()),
        Egress::Nat(gateway) => gateway.public_ips.clone(),
        Egress::Direct => placement.public_ip.into_iter().collect(),
    };
    let fix = format!("{turn_on}, or add the nodes' public addresses to its publicAccessCidrs.");
    if addresses.is_empty() {
        let evidence = "the public endpoint admits only some addresses, and a node gets any";
        notes.found(Possible, evidence, &fix);
    }
    for address in addresses {
        if !cluster.public_ranges.iter().any(|range| range.contains(&address)) {
            let evidence = format!("the public endpoint does not admit {}", address.addr());
            notes.found(Likely, evidence, &fix);
        }
    }
    Ok(())
}

fn each_placement(
    facts: &Facts,
    notes: &mut Notes,
    to: &str,
    check: impl Fn(&NetworkPath, &mut Notes) -> Fact<()>,
) -> Fact<()> {
    let network = facts.network.as_ref()?;
    for placement in &network.places {
        notes.attempt(|notes| check(&NetworkPath { network, placement, to }, notes));
    }
    Ok(())
}

struct NetworkPath<'a> {
    network: &'a Network,
    placement: &'a Placement,
    /// The destination in words.
    to: &'a str,
}

/// Which side of a connection a subnet is on.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Client,
    Server,
}

impl NetworkPath<'_> {
    fn outside(&self, notes: &mut Notes) -> Fact<()> {
        let (internet, node) = ([Address::Internet], [Address::Within(self.placement.address)]);
        notes.attempt(|notes| self.leaves_groups(&internet, &[], notes));
        self.crosses_acls(&[&self.placement.subnet.id], Side::Client, &internet, notes);
        // An exit that cannot be followed is the route check's to report.
        match egress(self.placement) {
            Ok(Egress::Nat(gateway)) => {
                self.crosses_acls(&[&gateway.subnet], Side::Server, &node, notes);
                self.crosses_acls(&[&gateway.subnet], Side::Client, &internet, notes);
                Ok(())
            }
            Ok(_) | Err(Gap::Undecidable(_)) => Ok(()),
            Err(gap) => Err(gap),
        }
    }

    /// To interfaces that have `groups`, in any of `subnets`.
    fn inside(&self, subnets: &[String], groups: &[String], notes: &mut Notes) -> Fact<()> {
        notes.attempt(|notes| self.enters_groups(groups, notes));
        let known = self.network.far_subnets.as_ref()?.iter();
        let far: Vec<_> = known.filter(|it| subnets.contains(&it.id)).collect();
        if far.is_empty() {
            return Err(Gap::no_such("subnet of", self.to));
        }
        let ends: Vec<_> = far.iter().map(|it| Address::Within(it.range)).collect();
        notes.attempt(|notes| self.leaves_groups(&ends, groups, notes));

        // An ACL does not see what stays in its subnet.
        let own = &self.placement.subnet.id;
        let others = far.iter().filter(|it| it.id != *own);
        let (ids, ends): (Vec<_>, Vec<_>) =
            others.map(|it| (&it.id, Address::Within(it.range))).unzip();
        self.crosses_acls(&[own], Side::Client, &ends, notes);
        self.crosses_acls(&ids, Side::Server, &[Address::Within(self.placement.address)], notes);
        Ok(())
    }

    fn leaves_groups(&self, ends: &[Address], far: &[String], notes: &mut Notes) -> Fact<()> {
        let ids = self.network.own_groups.as_ref()?;
        let own = self.groups(ids)?;
        let rules = || own.iter().flat_map(|group| &group.outbound);
        let coverage = Coverage::across(ends.iter().map(|end| through_groups(rules(), *end, far)));
        let (ids, to) = (ids.join(", "), self.to);
        let fix = format!("Allow outbound TCP 443 in {ids}.");
        judge(
            coverage,
            &format!("the node's groups ({ids})"),
            &format!("port 443 out to {to}"),
            fix,
            notes,
        )
    }

    fn enters_groups(&self, ids: &[String], notes: &mut Notes) -> Fact<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let own = self.network.own_groups.as_ref()?;
        let rules = self.groups(ids)?.into_iter().flat_map(|group| &group.inbound);
        let coverage = through_groups(rules, Address::Within(self.placement.address), own);
        let (ids, own) = (ids.join(", "), own.join(", "));
        let fix = format!("Select {ids} in the node class too, or admit TCP 443 there from {own}.");
        let firewall = format!("the groups of {} ({ids})", self.to);
        judge(coverage, &firewall, &format!("port 443 in from the node ({own})"), fix, notes)
    }

    /// An ACL remembers nothing, so the request and the reply each need an entry.
    fn crosses_acls(&self, subnets: &[&String], side: Side, ends: &[Address], notes: &mut Notes) {
        for (is_request, ports) in [(true, HTTPS), (false, EPHEMERAL)] {
            notes.attempt(|notes| {
                let acls = subnets.iter().map(|id| self.placement.vpc.acl_of(id));
                let mut acls = acls.collect::<Fact<Vec<_>>>()?;
                acls.sort_by_key(|acl| &acl.id);
                acls.dedup();
                let is_outbound = is_request == (side == Side::Client);
                let pairs = acls.iter().flat_map(|acl| ends.iter().map(move |end| (acl, end)));
                let coverages = pairs.map(|(acl, end)| through_acl(acl, is_outbound, &ports, *end));
                let ids = acls.iter().map(|acl| &*acl.id).collect::<Vec<_>>().join(", ");
                let (traffic, allowed) = match is_request {
                    true => (format!("requests to {}", self.to), "443"),
                    false => (format!("replies from {}", self.to), "1024-65535"),
                };
                let direction = if is_outbound { "outbound" } else { "inbound" };
                let fix = format!("Allow {direction} TCP {allowed} in {ids}, ahead of any denial.");
                let firewall = format!("the {direction} entries of {ids}");
                judge(Coverage::across(coverages), &firewall, &traffic, fix, notes)
            });
        }
    }

    fn groups(&self, ids: &[String]) -> Fact<Vec<&SecurityGroup>> {
        let known = self.network.groups.as_ref()?;
        let find = |id: &String| {
            known.iter().find(|it| it.id == *id).ok_or_else(|| Gap::no_such("security group", id))
        };
        ids.iter().map(find).collect()
    }
}

fn judge(
    coverage: Coverage,
    rules: &str,
    traffic: &str,
    fix: String,
    notes: &mut Notes,
) -> Fact<()> {
    match coverage {
        Coverage::All => {}
        Coverage::Part => {
            return undecidable(format!(
                "{rules} allow {traffic} only for some addresses or ports"
            ));
        }
        Coverage::None => notes.found(Likely, format!("{rules} do not allow {traffic}"), fix),
    }
    Ok(())
}

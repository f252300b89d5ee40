use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::join;

use super::{FactCollector, Source};
use crate::{
    Fact, Gap,
    cloud::{Cluster, DhcpOptions, DnsAttribute, Subnet},
    facts::{Network, Placement, Vpc},
};

impl FactCollector {
    pub(super) async fn network(
        &self,
        source: &Source<'_>,
        cluster: &Fact<Cluster>,
    ) -> Fact<Network> {
        let places = self.places(source).await?;
        let own_groups = source.groups();
        let endpoints = places.iter().filter_map(|it| it.vpc.ec2_endpoint().ok().flatten());
        let far_ends = endpoints.map(|it| (&it.subnets, &it.groups));
        let far_ends = far_ends.chain(cluster.iter().map(|it| (&it.subnets, &it.groups)));
        let (subnets, groups): (Vec<_>, Vec<_>) = far_ends.unzip();
        let (subnets, groups) = (distinct(subnets), distinct(own_groups.iter().chain(groups)));
        // To EC2, an empty list of ids means everything.
        let (far_subnets, groups) = join!(
            async {
                if subnets.is_empty() { Ok(vec![]) } else { self.cloud.subnets(&subnets).await }
            },
            async {
                if groups.is_empty() {
                    Ok(vec![])
                } else {
                    self.cloud.security_groups(&groups).await
                }
            },
        );
        Ok(Network { places, own_groups, groups, far_subnets })
    }

    async fn places(&self, source: &Source<'_>) -> Fact<Vec<Placement>> {
        let ids = source.subnets()?;
        let mut subnets = self.cloud.subnets(&ids).await?;
        if let Some(id) = ids.iter().find(|id| subnets.iter().all(|it| it.id != **id)) {
            return Err(Gap::no_such("IPv4 subnet", id));
        }
        subnets.sort_by(|a, b| a.id.cmp(&b.id));
        let (mut vpcs, mut places) = (BTreeMap::new(), Vec::new());
        for subnet in subnets {
            if !vpcs.contains_key(&subnet.vpc) {
                vpcs.insert(subnet.vpc.clone(), Arc::new(self.vpc(&subnet.vpc).await));
            }
            places.push(placement(source, vpcs[&subnet.vpc].clone(), subnet));
        }
        Ok(places)
    }

    async fn vpc(&self, id: &str) -> Vpc {
        let cloud = &self.cloud;
        let (route_tables, nat_gateways, endpoints, acls) = join!(
            cloud.route_tables(id),
            cloud.nat_gateways(id),
            cloud.endpoints(id),
            cloud.acls(id)
        );
        let (has_dns_support, has_dns_hostnames, dhcp_options) = join!(
            cloud.dns_switch(id, DnsAttribute::Support),
            cloud.dns_switch(id, DnsAttribute::Hostnames),
            self.dhcp_options(id),
        );
        Vpc {
            id: id.to_owned(),
            route_tables,
            nat_gateways,
            endpoints,
            acls,
            has_dns_support,
            has_dns_hostnames,
            dhcp_options,
        }
    }

    async fn dhcp_options(&self, vpc: &str) -> Fact<DhcpOptions> {
        match self.cloud.dhcp_options_id(vpc).await?.as_str() {
            "default" => Ok(DhcpOptions::default()),
            id => self.cloud.dhcp_options(id).await,
        }
    }
}

fn placement(source: &Source<'_>, vpc: Arc<Vpc>, subnet: Subnet) -> Placement {
    let attached = source.attachments();
    let public_ip = attached.and_then(|it| it.public_ip);
    let asked = source.class.as_ref().ok().and_then(|class| class.spec.associate_public_ip);
    let would_get_one = asked.unwrap_or(subnet.gives_public_ips);
    Placement {
        address: attached.and_then(|it| it.private_ip).unwrap_or(subnet.range),
        has_public_ip: attached.map_or(would_get_one, |_| public_ip.is_some()),
        public_ip,
        subnet,
        vpc,
    }
}

fn distinct<'a>(lists: impl IntoIterator<Item = &'a Vec<String>>) -> Vec<String> {
    let ids: BTreeSet<_> = lists.into_iter().flatten().cloned().collect();
    ids.into_iter().collect()
}

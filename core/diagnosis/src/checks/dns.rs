use super::Notes;
use crate::{
    Confidence::{Likely, Possible},
    Fact, Facts,
    cloud::DnsAttribute,
    facts::Vpc,
};

const AMAZON_DNS: &str = "AmazonProvidedDNS";

pub fn check(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    for placement in &facts.network.as_ref()?.places {
        for part in [resolver, hostnames, domain_name] {
            notes.attempt(|notes| part(&placement.vpc, notes));
        }
    }
    Ok(())
}

fn resolver(vpc: &Vpc, notes: &mut Notes) -> Fact<()> {
    if !*vpc.has_dns_support.as_ref()? {
        let servers = vpc.dhcp_options.as_ref().map(|it| it.name_servers.as_slice());
        let has_its_own = servers.is_ok_and(|all| all.iter().any(|it| it != AMAZON_DNS));
        notes.found(
            if has_its_own { Possible } else { Likely },
            format!(
                "{} has {} off, so Amazon's resolver does not answer",
                vpc.id,
                DnsAttribute::Support.name()
            ),
            format!("aws ec2 modify-vpc-attribute --vpc-id {} --enable-dns-support", vpc.id),
        );
    }
    Ok(())
}

fn hostnames(vpc: &Vpc, notes: &mut Notes) -> Fact<()> {
    if !*vpc.has_dns_hostnames.as_ref()? {
        notes.found(
            Likely,
            format!(
                "{} has {} off, which a node's name and private endpoints depend on",
                vpc.id,
                DnsAttribute::Hostnames.name()
            ),
            format!("aws ec2 modify-vpc-attribute --vpc-id {} --enable-dns-hostnames", vpc.id),
        );
    }
    Ok(())
}

fn domain_name(vpc: &Vpc, notes: &mut Notes) -> Fact<()> {
    let options = vpc.dhcp_options.as_ref()?;
    for (option, values) in
        [("domain-name", &options.domain_names), ("domain-name-servers", &options.name_servers)]
    {
        if values.is_empty() {
            notes.found(
                Possible,
                format!("the DHCP options of {} set no {option}", vpc.id),
                format!(
                    "Give the VPC DHCP options with the region's domain-name, and with \
                     domain-name-servers {AMAZON_DNS}."
                ),
            );
        }
    }
    Ok(())
}

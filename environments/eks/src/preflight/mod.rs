//! Read-only checks that a cluster can be built here, before anything costs money.

mod kubernetes;
mod quotas;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use aws_sdk_ec2::types::LocationType;
use plumbline_eks_settings::{AccountId, Options, Settings};
use plumbline_history::Autoscaler;
use plumbline_shared_cluster::Helm;
use plumbline_world::{Progress, Usage};

pub(crate) use self::kubernetes::Kubernetes;
#[cfg(test)]
pub(crate) use self::quotas::{InUse, vcpus_in_use};
use crate::{
    account::Account,
    cluster::{installation, older_installation},
    cost,
    ec2::filter,
    error::Called,
};

/// The ids of zones in which EKS refuses to put a control plane.
const ZONES_WITHOUT_EKS: [&str; 3] = ["cac1-az3", "use1-az3", "usw1-az2"];

/// Where and how the cluster will be built.
pub(crate) struct Placement {
    /// Two or three.
    pub zones: Vec<String>,
    pub kubernetes: Kubernetes,
}

pub(crate) async fn check(
    options: &Options,
    usage: Option<Usage>,
    progress: &Progress,
) -> Result<(Account, Placement)> {
    let settings = &options.settings;
    let helm = Helm::check().await?;
    // A chart that cannot be fetched should not cost a cluster. Rendering reads no kubeconfig.
    let tested = || installation(options, "preflight", "preflight");
    let older = settings.upgrade_from.as_ref().map(|older| older_installation(older, tested()));
    for installation in older.into_iter().chain([tested()]) {
        Helm::new(PathBuf::new()).render(&installation).await?;
    }
    progress(&format!("Helm {helm} renders the chart"));

    let account = Account::sign_in(settings.region.as_deref()).await?;
    progress(&format!("account {} in {}, as {}", account.id, account.region, account.caller));
    let placement = find_placement(&account, options).await?;
    let support = if placement.kubernetes.is_extended { "extended" } else { "standard" };
    let (kubernetes, zones) = (&placement.kubernetes.number, placement.zones.join(", "));
    progress(&format!("Kubernetes {kubernetes} in {support} support, in {zones}"));
    progress(&format!(
        "cost: {}; scenarios add nodes, up to {} CPUs a pool",
        cost::hourly(&settings.system_nodes, placement.kubernetes.is_extended),
        settings.cpu_limit
    ));
    if let Some(usage) = usage {
        progress(&cost::of_run(&settings.system_nodes, placement.kubernetes.is_extended, usage));
        if usage.time + cost::STACK_TIME > settings.expires_after.0 {
            let limit = settings.expires_after;
            progress(&format!(
                "warning: a sweep may remove the cluster after {limit}; raise `expires_after`, or \
                 choose fewer scenarios, as with --partition"
            ));
        }
    }
    quotas::check(&account, settings, usage, progress).await?;
    Ok((account, placement))
}

async fn find_placement(account: &Account, options: &Options) -> Result<Placement> {
    let settings = &options.settings;
    if let Some(wanted) = settings.account.as_ref().map(AccountId::as_str) {
        ensure!(
            wanted == account.id,
            "the credentials are for account {}, and the environment file asks for {wanted}",
            account.id
        );
    }
    let usable = usable_zones(account, &settings.system_nodes.instance_type).await?;
    let release = match settings.helm.autoscaler(options.karpenter)? {
        Autoscaler::Karpenter { version } => version,
        Autoscaler::Reference { .. } => None,
    };
    // What the older of two releases supports, the newer does too.
    let oldest =
        release.into_iter().chain(settings.upgrade_from.as_ref().map(|it| it.version)).min();
    Ok(Placement {
        zones: choose_zones(usable, settings, &account.region)?,
        kubernetes: kubernetes::choose(account, &settings.kubernetes, oldest).await?,
    })
}

pub(crate) async fn usable_zones(account: &Account, instance_type: &str) -> Result<Vec<String>> {
    let zones = account.ec2.describe_availability_zones();
    let zones = zones.filters(filter("zone-type", "availability-zone"));
    let zones = zones.filters(filter("state", "available")).send().await;
    let zones = zones.called("ec2:DescribeAvailabilityZones")?;

    let offerings = account.ec2.describe_instance_type_offerings();
    let offerings = offerings.location_type(LocationType::AvailabilityZone);
    let offerings = offerings.filters(filter("instance-type", instance_type)).into_paginator();
    let offerings = offerings.items().send().try_collect().await;
    let offerings = offerings.called("ec2:DescribeInstanceTypeOfferings")?;

    let mut usable: Vec<_> = (zones.availability_zones().iter())
        .filter(|zone| !ZONES_WITHOUT_EKS.contains(&zone.zone_id().unwrap_or_default()))
        .filter(|zone| offerings.iter().any(|offering| offering.location() == zone.zone_name()))
        .filter_map(|zone| zone.zone_name.clone())
        .collect();
    usable.sort();
    Ok(usable)
}

fn choose_zones(mut usable: Vec<String>, settings: &Settings, region: &str) -> Result<Vec<String>> {
    let instance_type = &settings.system_nodes.instance_type;
    ensure!(
        usable.len() >= 2,
        "fewer than two zones of {region} have both EKS and {instance_type}; \
         choose another `system_nodes.instance_type` or `region`"
    );
    let Some(wanted) = &settings.zones else {
        usable.truncate(3);
        return Ok(usable);
    };
    if let Some(zone) = wanted.names().iter().find(|zone| !usable.contains(zone)) {
        bail!(
            "{zone:?} is not a zone of {region} with EKS and {instance_type}; choose `zones` from {}",
            usable.join(", ")
        );
    }
    Ok(wanted.names().to_vec())
}

//! Whether the region's quotas have room for a run. A launch over a quota would read as Karpenter's fault.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use aws_sdk_ec2::types::{Filter, InstanceLifecycleType, Tag};
use plumbline_eks_settings::Settings;
use plumbline_world::{Progress, Usage};

use crate::{
    account::Account,
    ec2::{PAGE, tags},
    error::{AwsResult, Called},
    run::RUN_TAG,
};

/// On-demand and spot, for a cluster whose scenarios are not yet chosen. They serve most of them.
const UNCHOSEN_VCPUS: [u32; 2] = [20, 12];

struct Quota {
    service: &'static str,
    code: &'static str,
    name: &'static str,
    unit: &'static str,
}

const ON_DEMAND: Quota = Quota {
    service: "ec2",
    code: "L-1216C47A",
    name: "Running On-Demand Standard (A, C, D, H, I, M, R, T, Z) instances",
    unit: "on-demand vCPUs",
};
const SPOT: Quota = Quota {
    service: "ec2",
    code: "L-34B43A08",
    name: "All Standard (A, C, D, H, I, M, R, T, Z) Spot Instance Requests",
    unit: "spot vCPUs",
};
const VPCS: Quota =
    Quota { service: "vpc", code: "L-F678F1CE", name: "VPCs per Region", unit: "VPCs" };

#[derive(Debug, Default, PartialEq)]
pub(crate) struct InUse {
    pub by_runs: u32,
    pub by_others: u32,
}

impl InUse {
    fn add(&mut self, amount: u32, owner: &[Tag]) {
        let is_a_runs = tags(owner).contains_key(RUN_TAG);
        *(if is_a_runs { &mut self.by_runs } else { &mut self.by_others }) += amount;
    }

    /// Runs that are up are among the `runs`, and those that start with this one show nowhere yet.
    fn with_room_for(&self, runs: u32, each: u32) -> u32 {
        self.by_others + (self.by_runs + each).max(runs * each)
    }
}

pub(super) async fn check(
    account: &Account,
    settings: &Settings,
    usage: Option<Usage>,
    progress: &Progress,
) -> Result<()> {
    let nodes = &settings.system_nodes;
    let each_node: u32 =
        vcpus(account, [nodes.instance_type.as_str()].into()).await?.values().sum();
    let system = each_node * u32::from(nodes.count.get());
    let [on_demand, spot] = vcpus_in_use(account).await?;
    let runs = u32::from(settings.concurrent_runs.get());
    let [for_on_demand, for_spot] = match usage {
        // EC2 may sell a larger type than the cheapest, and boots overlap otherwise than when measured.
        Some(it) => [it.on_demand_vcpus, it.spot_vcpus].map(|peak| peak + peak.div_ceil(2)),
        None => UNCHOSEN_VCPUS.map(|vcpus| vcpus.min(settings.cpu_limit)),
    };

    let mut shortfalls = Vec::new();
    for (quota, used, each) in [
        (ON_DEMAND, on_demand, system + for_on_demand),
        (SPOT, spot, for_spot),
        (VPCS, vpcs_in_use(account).await?, 1),
    ] {
        let Quota { service, code, name, unit } = quota;
        let (needed, in_use) = (used.with_room_for(runs, each), used.by_runs + used.by_others);
        match limit(account, &quota).await {
            Ok(Some(limit)) if limit >= f64::from(needed) => {
                progress(&format!("quota: {limit} {unit}, of which {needed} are needed"));
            }
            Ok(Some(limit)) => shortfalls.push(format!(
                "\"{name}\" is {limit}, with {in_use} in use; raise it to {needed}:\n    \
                 aws service-quotas request-service-quota-increase --region {} \
                 --service-code {service} --quota-code {code} --desired-value {needed}",
                account.region
            )),
            Ok(None) => {
                progress(&format!("warning: AWS tells no quota of {unit}; {needed} are needed"))
            }
            // A role from before this check lacks the permission, and the run may well fit.
            Err(error) if error.is("AccessDeniedException") => {
                progress(&format!("warning: {needed} {unit} are needed, and {error}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    ensure!(
        shortfalls.is_empty(),
        "the quotas of {} have no room for {}:\n  {}",
        account.region,
        if runs == 1 { "a run".into() } else { format!("{runs} runs at once") },
        shortfalls.join("\n  ")
    );
    Ok(())
}

/// An account can have no value of its own, and then the default applies.
async fn limit(account: &Account, quota: &Quota) -> AwsResult<Option<f64>> {
    let own = account.quotas.get_service_quota().service_code(quota.service).quota_code(quota.code);
    let found = match own.send().await.called("servicequotas:GetServiceQuota") {
        Err(error) if error.is("NoSuchResourceException") => {
            let usual = account.quotas.get_aws_default_service_quota().service_code(quota.service);
            let usual = usual.quota_code(quota.code).send().await;
            usual.called("servicequotas:GetAWSDefaultServiceQuota")?.quota
        }
        own => own?.quota,
    };
    Ok(found.and_then(|quota| quota.value))
}

async fn vpcs_in_use(account: &Account) -> AwsResult<InUse> {
    let pages = account.ec2.describe_vpcs().into_paginator().page_size(PAGE).items().send();
    let mut used = InUse::default();
    for vpc in pages.try_collect().await.called("ec2:DescribeVpcs")? {
        // One that another account shares counts against its owner.
        used.add(vpc.owner_id().is_none_or(|owner| owner == account.id).into(), vpc.tags());
    }
    Ok(used)
}

/// On-demand, and spot.
pub(crate) async fn vcpus_in_use(account: &Account) -> AwsResult<[InUse; 2]> {
    let counted = Filter::builder().name("instance-state-name").values("pending").values("running");
    let instances = account.instances(vec![counted.build()]).await?;
    let types = instances.iter().filter_map(|it| Some(it.instance_type()?.as_str())).collect();
    let vcpus = vcpus(account, types).await?;
    let mut used = [InUse::default(), InUse::default()];
    for instance in &instances {
        let is_spot = instance.instance_lifecycle() == Some(&InstanceLifecycleType::Spot);
        let amount = instance.instance_type().and_then(|name| vcpus.get(name.as_str()));
        used[usize::from(is_spot)].add(amount.copied().unwrap_or(0), instance.tags());
    }
    Ok(used)
}

/// Of the types that count against the standard quotas.
async fn vcpus(account: &Account, types: BTreeSet<&str>) -> AwsResult<BTreeMap<String, u32>> {
    let types =
        Vec::from_iter(types.into_iter().filter(|name| is_standard(name)).map(String::from));
    let mut vcpus = BTreeMap::new();
    for some in types.chunks(100) {
        let named = Filter::builder().name("instance-type").set_values(Some(some.to_vec()));
        let pages = account.ec2.describe_instance_types().filters(named.build()).into_paginator();
        let found = pages.items().send().try_collect().await.called("ec2:DescribeInstanceTypes")?;
        vcpus.extend(found.iter().filter_map(|it| {
            let count = it.v_cpu_info()?.default_v_cpus()?;
            Some((it.instance_type()?.as_str().to_owned(), count.unsigned_abs()))
        }));
    }
    Ok(vcpus)
}

fn is_standard(instance_type: &str) -> bool {
    const WITH_THEIR_OWN_QUOTA: [&str; 5] = ["dl", "hpc", "inf", "mac", "trn"];
    instance_type.starts_with(['a', 'c', 'd', 'h', 'i', 'm', 'r', 't', 'z'])
        && !WITH_THEIR_OWN_QUOTA.iter().any(|family| instance_type.starts_with(family))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_with_a_quota_of_its_own_is_not_counted() {
        assert!(["m5.large", "im4gn.large", "t4g.nano", "d3.xlarge"].into_iter().all(is_standard));
        assert!(
            !["g5.xlarge", "inf2.xlarge", "trn1.2xlarge", "mac2.metal"]
                .into_iter()
                .any(is_standard)
        );
    }
}

use aws_sdk_ec2::types::{Filter, InstanceStateName, NetworkInterfaceStatus, VolumeState};
use plumbline_history::keys::CLUSTER_TAG;

use super::{Kind, Listing, Owner, Resource};
use crate::{
    account::Account,
    ec2::{PAGE, filter, tagged, tags},
    error::Called,
    run::{RUN_TAG, RunId},
};

/// The CNI puts this on the interfaces that it adds to a node.
const CNI_CLUSTER_TAG: &str = "cluster.k8s.amazonaws.com/name";
/// GuardDuty adds an endpoint and a security group to the VPC of every cluster that it watches.
const GUARD_DUTY_TAG: &str = "GuardDutyManaged";

/// A resource that passes any one of these is the owner's.
pub(super) fn filters(owner: Owner) -> Vec<Filter> {
    match owner {
        Owner::Run(run) => [RUN_TAG, CLUSTER_TAG].map(|key| tagged(key, run.as_str())).to_vec(),
        Owner::AnyRun => vec![filter("tag-key", RUN_TAG)],
    }
}

pub(super) async fn instances(account: &Account, owner: Filter) -> Listing {
    let instances = account.live_instances(owner).await?.into_iter().map(|instance| {
        let state = instance.state().and_then(|state| state.name());
        Resource::new(Kind::Instance, instance.instance_id(), tags(instance.tags()))
            .busy_if(state == Some(&InstanceStateName::ShuttingDown))
    });
    Ok(instances.collect())
}

pub(super) async fn launch_templates(account: &Account, owner: Filter) -> Listing {
    let pages = account.ec2.describe_launch_templates().filters(owner).into_paginator();
    let found = pages.page_size(PAGE).items().send().try_collect().await;
    let found = found.called("ec2:DescribeLaunchTemplates")?.into_iter();
    Ok(found
        .map(|it| Resource::new(Kind::LaunchTemplate, it.launch_template_id(), tags(it.tags())))
        .collect())
}

pub(super) async fn network_interfaces(account: &Account, owner: Filter) -> Listing {
    let pages = account.ec2.describe_network_interfaces().filters(owner).into_paginator();
    let found = pages.page_size(PAGE).items().send().try_collect().await;
    let found = found.called("ec2:DescribeNetworkInterfaces")?.into_iter().map(|it| {
        Resource::new(Kind::NetworkInterface, it.network_interface_id(), tags(it.tag_set()))
            .busy_if(it.status() != Some(&NetworkInterfaceStatus::Available))
    });
    Ok(found.collect())
}

pub(super) async fn volumes(account: &Account, owner: Filter) -> Listing {
    let pages = account.ec2.describe_volumes().filters(owner).into_paginator();
    let found = pages.page_size(PAGE).items().send().try_collect().await;
    let found = found.called("ec2:DescribeVolumes")?.into_iter();
    let found = found.filter(|it| it.state() != Some(&VolumeState::Deleted)).map(|it| {
        Resource::new(Kind::Volume, it.volume_id(), tags(it.tags()))
            .busy_if(!matches!(it.state(), Some(VolumeState::Available | VolumeState::Error)))
    });
    Ok(found.collect())
}

/// The owner's VPCs, and what AWS's own agents leave in a run's.
pub(super) async fn networks(account: &Account, owner: Owner<'_>) -> Listing {
    let pages = account.ec2.describe_vpcs().filters(filters(owner).remove(0)).into_paginator();
    let vpcs = pages.page_size(PAGE).items().send().try_collect().await;
    let mut found = Vec::new();
    for vpc in vpcs.called("ec2:DescribeVpcs")? {
        found.push(Resource::new(Kind::Vpc, vpc.vpc_id(), tags(vpc.tags())));
        if let (Owner::Run(run), Some(id)) = (owner, vpc.vpc_id()) {
            found.extend(left_by_agents(account, run, filter("vpc-id", id)).await?);
        }
    }
    Ok(found)
}

/// Anything else in the VPC is somebody's own: it is left alone, and shows as a blocked deletion.
async fn left_by_agents(account: &Account, run: &RunId, vpc: Filter) -> Listing {
    let mut found = network_interfaces(account, vpc.clone()).await?;

    let pages = account.ec2.describe_security_groups().filters(vpc.clone()).into_paginator();
    let groups = pages.page_size(PAGE).items().send().try_collect().await;
    let groups = groups.called("ec2:DescribeSecurityGroups")?.into_iter();
    found.extend(
        groups.map(|it| Resource::new(Kind::SecurityGroup, it.group_id(), tags(it.tags()))),
    );

    let pages = account.ec2.describe_vpc_endpoints().filters(vpc).into_paginator();
    let endpoints = pages.page_size(PAGE).items().send().try_collect().await;
    found.extend(endpoints.called("ec2:DescribeVpcEndpoints")?.into_iter().map(|it| {
        // The API answers in lower case, and the SDK's model has capitals.
        let state = it.state().map(|state| state.as_str().to_lowercase()).unwrap_or_default();
        Resource::new(Kind::VpcEndpoint, it.vpc_endpoint_id(), tags(it.tags()))
            .busy_if(state.starts_with("delet"))
    }));

    let names_the_cluster = |resource: &Resource, key| {
        resource.tags.get(key).is_some_and(|value: &String| value == run.as_str())
    };
    found.retain(|resource| {
        resource.tags.contains_key(GUARD_DUTY_TAG)
            || names_the_cluster(resource, CNI_CLUSTER_TAG)
            || names_the_cluster(resource, "aws:eks:cluster-name")
    });
    Ok(found)
}

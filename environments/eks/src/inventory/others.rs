use std::collections::HashMap;

use aws_sdk_fis::types::ExperimentStatus;
use plumbline_history::keys::CLUSTER_TAG;

use super::{Kind, Listing, Owner, Resource};
use crate::{
    account::Account,
    error::{Called, unless_gone},
    run::{PREFIX, RUN_TAG, RunId, Tags},
    stack,
};

const REGION_TAG: &str = "topology.kubernetes.io/region";

pub(super) async fn stacks(account: &Account, owner: Owner<'_>) -> Listing {
    let stacks = match owner {
        Owner::Run(run) => Vec::from_iter(stack::describe(account, run.as_str()).await?),
        Owner::AnyRun => {
            let pages = account.cloudformation.describe_stacks().into_paginator().items().send();
            pages.try_collect().await.called("cloudformation:DescribeStacks")?
        }
    };
    let stacks = stacks.iter().map(|stack| {
        let tags = stack.tags().iter().filter_map(|tag| tag.key.clone().zip(tag.value.clone()));
        Resource::new(Kind::Stack, stack.stack_name(), tags.collect())
    });
    Ok(stacks.filter(|stack| stack.tags.get(RUN_TAG) == Some(&stack.id)).collect())
}

/// Templates, and the experiments that are still going. An ended one is only a record.
pub(super) async fn experiments(account: &Account, owner: Owner<'_>) -> Listing {
    use ExperimentStatus::{Initiating, Pending, Running};
    let tags = |tags: &Option<HashMap<_, _>>| Tags::from_iter(tags.clone().unwrap_or_default());

    let templates = account.fis.list_experiment_templates().into_paginator().items().send();
    let templates = templates.try_collect().await.called("fis:ListExperimentTemplates")?;
    let templates =
        templates.iter().map(|it| Resource::new(Kind::ExperimentTemplate, it.id(), tags(&it.tags)));

    let experiments = account.fis.list_experiments().into_paginator().items().send();
    let experiments = experiments.try_collect().await.called("fis:ListExperiments")?;
    let experiments = experiments.iter().filter_map(|it| {
        let is_active = matches!(it.state()?.status()?, Pending | Initiating | Running);
        is_active.then(|| Resource::new(Kind::Experiment, it.id(), tags(&it.tags)))
    });
    Ok(templates.chain(experiments).filter(|it| owner.has_tagged(&it.tags)).collect())
}

/// Karpenter names a profile `<cluster>_<hash>`. IAM lists every region's, and lists no tags.
pub(super) async fn instance_profiles(account: &Account, owner: Owner<'_>) -> Listing {
    let prefix = match owner {
        Owner::Run(run) => format!("{run}_"),
        Owner::AnyRun => PREFIX.to_owned(),
    };
    let profiles = account.iam.list_instance_profiles().into_paginator().items().send();
    let profiles = profiles.try_collect().await.called("iam:ListInstanceProfiles")?;
    let names = profiles.iter().map(|profile| profile.instance_profile_name());
    let mut found = Vec::new();
    for name in names.filter(|name| name.starts_with(&prefix)) {
        let Some(profile) = account.instance_profile(name).await? else { continue };
        let tags: Tags =
            profile.tags().iter().map(|it| (it.key.clone(), it.value.clone())).collect();
        let is_owned = owner.has_tagged(&tags)
            || matches!(owner, Owner::Run(run) if tags.get(CLUSTER_TAG) == Some(&run.to_string()));
        if is_owned && tags.get(REGION_TAG).is_none_or(|region| *region == account.region) {
            found.push(Resource::new(Kind::InstanceProfile, Some(name), tags));
        }
    }
    Ok(found)
}

pub(super) async fn cluster(account: &Account, run: &RunId) -> Listing {
    let cluster = account.eks.describe_cluster().name(run.as_str()).send().await;
    let cluster = unless_gone(cluster.called("eks:DescribeCluster"))?;
    Ok(Vec::from_iter(cluster.map(|_| named(Kind::Cluster, run.as_str()))))
}

pub(super) async fn queues(account: &Account, run: &RunId) -> Listing {
    let pages = account.sqs.list_queues().queue_name_prefix(run.as_str()).into_paginator();
    let urls = pages.page_size(100).items().send().try_collect().await.called("sqs:ListQueues")?;
    Ok(urls.iter().map(|url| named(Kind::Queue, url)).collect())
}

pub(super) async fn roles(account: &Account, run: &RunId) -> Listing {
    let pages = account.iam.list_roles().into_paginator().page_size(1000).items().send();
    let roles = pages.try_collect().await.called("iam:ListRoles")?;
    let names = roles.iter().map(|role| role.role_name());
    Ok(names
        .filter(|name| name.starts_with(run.as_str()))
        .map(|name| named(Kind::Role, name))
        .collect())
}

/// A part of the stack, which is known by its name and only ever reported.
fn named(kind: Kind, name: &str) -> Resource {
    Resource::new(kind, Some(name), Tags::new())
}

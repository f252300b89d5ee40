//! Finds runs' resources with each service's own listing. The tagging API is often stale.

mod ec2;
mod others;
mod remove;

use std::{collections::BTreeMap, fmt};

use futures::future::{BoxFuture, join_all};

use crate::{
    account::Account,
    error::{AwsError, AwsResult},
    run::{RUN_TAG, RunId, Tags},
};

/// In the order of removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Experiment,
    #[strum(to_string = "experiment template")]
    ExperimentTemplate,
    Instance,
    #[strum(to_string = "launch template")]
    LaunchTemplate,
    #[strum(to_string = "instance profile")]
    InstanceProfile,
    #[strum(to_string = "VPC endpoint")]
    VpcEndpoint,
    #[strum(to_string = "network interface")]
    NetworkInterface,
    Volume,
    #[strum(to_string = "security group")]
    SecurityGroup,
    Stack,
    Cluster,
    Queue,
    Role,
    #[strum(to_string = "VPC")]
    Vpc,
}

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub kind: Kind,
    pub id: String,
    pub tags: Tags,
    /// It is attached to something or already on its way out, so removing it now is no use.
    pub busy: bool,
}

impl Resource {
    fn new(kind: Kind, id: Option<&str>, tags: Tags) -> Self {
        Self { kind, id: id.unwrap_or_default().to_owned(), tags, busy: false }
    }

    fn busy_if(self, busy: bool) -> Self {
        Self { busy, ..self }
    }

    /// CloudFormation or EKS removes it with the cluster, or would replace it until then.
    pub fn is_managed(&self) -> bool {
        let marks = [
            "aws:cloudformation:stack-name",
            "aws:eks:cluster-name",
            "eks:nodegroup-name",
            "plumbline.test/part-of-stack",
        ];
        // EKS marks every instance that joins, whoever launched it.
        let is_karpenters = self.tags.contains_key(plumbline_history::keys::NODE_CLASS);
        !is_karpenters && marks.iter().any(|key| self.tags.contains_key(*key))
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Owner<'a> {
    /// All that bears this run's tag, or that Karpenter or EKS made for its cluster.
    Run(&'a RunId),
    /// All that has a run's tag.
    AnyRun,
}

impl Owner<'_> {
    fn has_tagged(self, tags: &Tags) -> bool {
        tags.get(RUN_TAG).is_some_and(|value| match self {
            Self::Run(id) => value == id.as_str(),
            Self::AnyRun => true,
        })
    }
}

type Listing = AwsResult<Vec<Resource>>;

pub(crate) struct Inventory {
    /// In the order of removal.
    pub resources: Vec<Resource>,
    /// One service that cannot be listed must not keep the others from being cleaned.
    pub failures: Vec<AwsError>,
}

impl Inventory {
    pub async fn take(account: &Account, owner: Owner<'_>) -> Self {
        let mut listings: Vec<BoxFuture<Listing>> = vec![
            Box::pin(others::stacks(account, owner)),
            Box::pin(others::experiments(account, owner)),
            Box::pin(others::instance_profiles(account, owner)),
            Box::pin(ec2::networks(account, owner)),
        ];
        for filter in ec2::filters(owner) {
            listings.push(Box::pin(ec2::instances(account, filter.clone())));
            listings.push(Box::pin(ec2::launch_templates(account, filter.clone())));
            listings.push(Box::pin(ec2::network_interfaces(account, filter.clone())));
            listings.push(Box::pin(ec2::volumes(account, filter)));
        }
        if let Owner::Run(run) = owner {
            listings.push(Box::pin(others::cluster(account, run)));
            listings.push(Box::pin(others::queues(account, run)));
            listings.push(Box::pin(others::roles(account, run)));
        }
        Self::merge(join_all(listings).await)
    }

    /// Only the run's experiments and their templates.
    pub async fn of_experiments(account: &Account, run: &RunId) -> Self {
        Self::merge(vec![others::experiments(account, Owner::Run(run)).await])
    }

    pub async fn of_instances(account: &Account, run: &RunId) -> Self {
        let filters = ec2::filters(Owner::Run(run)).into_iter();
        Self::merge(join_all(filters.map(|filter| ec2::instances(account, filter))).await)
    }

    fn merge(listings: Vec<Listing>) -> Self {
        let (mut resources, mut failures) = (BTreeMap::new(), Vec::new());
        for listing in listings {
            match listing {
                Ok(found) => {
                    resources.extend(found.into_iter().map(|it| ((it.kind, it.id.clone()), it)))
                }
                Err(failure) => failures.push(failure),
            }
        }
        Self { resources: resources.into_values().collect(), failures }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.resources.iter().any(|resource| resource.kind == kind)
    }

    /// The resources, if every listing was answered.
    pub fn complete(self) -> AwsResult<Vec<Resource>> {
        self.failures.into_iter().next().map_or(Ok(self.resources), Err)
    }
}

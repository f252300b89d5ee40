//! Chooses the cluster's version among those that EKS offers today.

use anyhow::{Context, Result};
use aws_sdk_eks::types::VersionStatus;
use plumbline_eks_settings::{KubernetesVersion, check_compatibility};
use plumbline_history::Version;

use crate::{account::Account, error::Called};

#[derive(Clone)]
pub(crate) struct Kubernetes {
    pub number: String,
    /// Standard support has ended, so the control plane costs more.
    pub is_extended: bool,
}

pub(super) async fn choose(
    account: &Account,
    wanted: &KubernetesVersion,
    release: Option<Version>,
) -> Result<Kubernetes> {
    let offered = offered(account).await?;
    let names = Vec::from_iter(offered.iter().map(|it| it.number.as_str())).join(", ");
    let check = |it: &Kubernetes| release.map_or(Ok(()), |by| check_compatibility(by, &it.number));
    if let Some(number) = wanted.number() {
        let found = offered.iter().find(|it| it.number == number).with_context(|| {
            format!("EKS does not offer Kubernetes {number}; set `kubernetes` to one of {names}")
        })?;
        return check(found).map(|()| found.clone());
    }
    let supported: Vec<_> = offered.iter().filter(|it| check(it).is_ok()).collect();
    let mut standard = supported.iter().filter(|it| !it.is_extended);
    let chosen = if wanted.is_oldest() { standard.next_back() } else { standard.next() };
    chosen.or(supported.first()).map(|&it| it.clone()).with_context(|| {
        format!(
            "EKS offers Kubernetes {names}, and this Karpenter supports none; test a later release"
        )
    })
}

/// Newest first.
async fn offered(account: &Account) -> Result<Vec<Kubernetes>> {
    let pages = account.eks.describe_cluster_versions().into_paginator().items().send();
    let versions = pages.try_collect().await.called("eks:DescribeClusterVersions")?;
    let mut offered = Vec::from_iter(versions.into_iter().filter_map(|version| {
        let is_extended = match version.version_status {
            Some(VersionStatus::Unsupported) => return None,
            status => status == Some(VersionStatus::ExtendedSupport),
        };
        Some(Kubernetes { number: version.cluster_version?, is_extended })
    }));
    offered.sort_by_key(|it| std::cmp::Reverse((it.number.len(), it.number.clone())));
    Ok(offered)
}

//! The kinds of object that are read, and where a cluster serves them.

use anyhow::{Context, Result, ensure};
use kube::{Client, core::Request};
use plumbline_history::{Kind, Source};
use plumbline_runner::Watched;
use plumbline_shared_cluster::with_timeout;

/// EKS Auto Mode serves its node classes here.
const AUTO_MODE: &str = "eks.amazonaws.com";

const BUILT_IN: [(&str, &str, &str, Source, Option<Kind>); 7] = [
    ("v1", "Node", "nodes", Source::Nodes, Some(Kind::Node)),
    ("v1", "Pod", "pods", Source::Pods, Some(Kind::Pod)),
    ("apps/v1", "Deployment", "deployments", Source::Workloads, Some(Kind::Workload)),
    ("apps/v1", "StatefulSet", "statefulsets", Source::Workloads, Some(Kind::Workload)),
    (
        "policy/v1",
        "PodDisruptionBudget",
        "poddisruptionbudgets",
        Source::PodBudgets,
        Some(Kind::PodBudget),
    ),
    (
        "storage.k8s.io/v1",
        "VolumeAttachment",
        "volumeattachments",
        Source::VolumeAttachments,
        Some(Kind::VolumeAttachment),
    ),
    ("v1", "Event", "events", Source::KubeEvents, None),
];

#[derive(Clone, Debug)]
pub struct ServedKind {
    pub api_version: String,
    /// As a manifest spells it.
    pub name: String,
    pub plural: String,
    pub objects: Watched,
}

impl ServedKind {
    /// In the order of [`Source`], which begins with claims and Nodes.
    pub async fn all(client: &Client) -> Result<Vec<Self>> {
        let built_in =
            |(version, name, plural, source, kind)| Self::new(version, name, plural, source, kind);
        let mut kinds = Vec::from(BUILT_IN.map(built_in));
        let groups = with_timeout(client.list_api_groups()).await.context("cannot list APIs")?;
        let groups = groups.groups.into_iter();
        let groups = groups.filter(|it| it.name.starts_with("karpenter.") || it.name == AUTO_MODE);
        // The preferred version comes first, but need not have every kind.
        for version in groups.flat_map(|group| group.versions).map(|it| it.group_version) {
            let served = with_timeout(client.list_api_group_resources(&version)).await;
            for resource in
                served.with_context(|| format!("cannot read the API {version}"))?.resources
            {
                let (source, kind) = match resource.kind.as_str() {
                    _ if resource.name.contains('/') => continue,
                    name if kinds.iter().any(|known| known.name == name) => continue,
                    "NodeClaim" | "Machine" => (Source::Claims, Kind::Claim),
                    "NodePool" => (Source::Pools, Kind::Pool),
                    name if name.ends_with("NodeClass") => (Source::NodeClasses, Kind::NodeClass),
                    _ => continue,
                };
                kinds.push(Self::new(&version, &resource.kind, &resource.name, source, Some(kind)));
            }
        }
        kinds.sort_by_key(|kind| kind.objects.source);
        ensure!(
            kinds[0].objects.source == Source::Claims,
            "the cluster serves no NodeClaims, so Karpenter is not installed there; choose another with --context"
        );
        Ok(kinds)
    }

    fn new(version: &str, name: &str, plural: &str, source: Source, kind: Option<Kind>) -> Self {
        let root = if version.contains('/') { "apis" } else { "api" };
        let objects =
            Watched::all(source, kind, Request::new(format!("/{root}/{version}/{plural}")));
        Self { api_version: version.into(), name: name.into(), plural: plural.into(), objects }
    }

    /// As `kubectl auth can-i` takes it.
    pub fn resource(&self) -> String {
        match self.api_version.split_once('/') {
            Some((group, _)) => format!("{}.{group}", self.plural),
            None => self.plural.clone(),
        }
    }
}

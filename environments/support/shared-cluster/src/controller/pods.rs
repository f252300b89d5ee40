use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::core::v1::{Container, ContainerStatus, Pod};
use kube::{Api, Client, ResourceExt, api::ListParams};
use plumbline_history::Version;
use serde::Deserialize;

use crate::connect::with_timeout;

/// Where the controller's pods are.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ControllerPods {
    pub namespace: String,
    /// A label selector.
    pub selector: String,
}

impl Default for ControllerPods {
    fn default() -> Self {
        Self {
            namespace: "kube-system".into(),
            selector: "app.kubernetes.io/name=karpenter".into(),
        }
    }
}

impl ControllerPods {
    /// The version that the pods run, if their images or labels tell it.
    pub async fn version(&self, client: &Client) -> Result<Option<Version>> {
        let pods = self.list(client).await?;
        let versions: BTreeSet<_> =
            pods.iter().filter(|pod| is_live(pod)).filter_map(version_of).collect();
        if let (2.., Some(oldest), Some(newest)) =
            (versions.len(), versions.first(), versions.last())
        {
            bail!("the controller runs as {oldest} and as {newest}; let its rollout finish");
        }
        Ok(versions.first().copied())
    }

    pub async fn exist(&self, client: &Client) -> Result<bool> {
        Ok(self.list(client).await?.iter().any(is_live))
    }

    #[doc(hidden)]
    pub async fn list(&self, client: &Client) -> Result<Vec<Pod>> {
        let Self { namespace, selector } = self;
        let listed =
            with_timeout(self.api(client).list(&ListParams::default().labels(selector))).await;
        Ok(listed
            .with_context(|| format!("cannot list pods with {selector} in {namespace}"))?
            .items)
    }

    pub(super) fn api(&self, client: &Client) -> Api<Pod> {
        Api::namespaced(client.clone(), &self.namespace)
    }
}

/// An evicted pod lingers as an object.
pub(super) fn is_live(pod: &Pod) -> bool {
    let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
    pod.metadata.deletion_timestamp.is_none() && !matches!(phase, Some("Failed" | "Succeeded"))
}

/// A service mesh may put its own container first.
pub fn container_of(pod: &Pod) -> Option<&Container> {
    let containers = &pod.spec.as_ref()?.containers;
    containers.iter().find(|container| container.name == "controller").or(containers.first())
}

pub fn status_of(pod: &Pod) -> Option<&ContainerStatus> {
    let name = &container_of(pod)?.name;
    pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|status| status.name == *name)
}

/// The image's tag comes first, because a chart labels its pods alike whatever image it is given.
pub(super) fn version_of(pod: &Pod) -> Option<Version> {
    let image = container_of(pod).and_then(|container| container.image.as_deref());
    let tag = image.and_then(|image| image.split('@').next()?.rsplit_once(':')).map(|(_, tag)| tag);
    let label = pod.labels().get("app.kubernetes.io/version").map(String::as_str);
    tag.into_iter().chain(label).find_map(|text| text.parse().ok())
}

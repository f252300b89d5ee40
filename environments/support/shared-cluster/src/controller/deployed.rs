//! What a running pod of the controller says of itself.

use std::{pin::pin, time::Duration};

use anyhow::{Context, Result};
use futures::AsyncBufReadExt;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, ResourceExt, api::LogParams};
use plumbline_history::Version;
use serde_json::Value;

use super::{
    ControllerPods,
    pods::{container_of, is_live, status_of},
};
use crate::connect::with_timeout;

/// Karpenter logs this as it starts, at the level `debug`.
const ANNOUNCEMENT: &str = "discovered karpenter version";
const ANNOUNCEMENT_LIMIT: Duration = Duration::from_secs(10);

pub struct Deployed {
    /// As the pod names it.
    pub image: String,
    /// Of what the node pulled.
    digest: Option<String>,
    pods: Api<Pod>,
    pod: String,
    container: String,
}

impl Deployed {
    /// The newest pod that runs, since Helm can finish before a rollout has removed the old ones.
    pub async fn find(controller: &ControllerPods, client: &Client) -> Result<Option<Self>> {
        let mut pods = controller.list(client).await?;
        pods.sort_by_key(ResourceExt::creation_timestamp);
        Ok(pods.iter().rev().filter(|pod| is_live(pod)).find_map(|pod| {
            let status = status_of(pod)?;
            status.state.as_ref()?.running.as_ref()?;
            Some(Self {
                image: container_of(pod)?.image.clone()?,
                digest: status.image_id.split_once('@').map(|(_, digest)| digest.to_owned()),
                pods: controller.api(client),
                pod: pod.name_any(),
                container: status.name.clone(),
            })
        }))
    }

    /// A tag can move, and a digest cannot.
    pub fn pinned_image(&self) -> String {
        match &self.digest {
            Some(digest) if !self.image.contains('@') => format!("{}@{digest}", self.image),
            _ => self.image.clone(),
        }
    }

    /// Absent for a build that logs no release, as one from source may not.
    pub async fn logged_version(&self) -> Result<Option<Version>> {
        const UNTAGGED: Version = Version::new(0, 0, 0);
        let container = Some(self.container.clone());
        let params = LogParams { container, follow: true, ..LogParams::default() };
        let log = with_timeout(self.pods.log_stream(&self.pod, &params)).await;
        let mut log = pin!(log.with_context(|| format!("cannot read the log of {}", self.pod))?);
        let announced = async {
            let mut line = Vec::new();
            while log.read_until(b'\n', &mut line).await? > 0 {
                let fields: Value = serde_json::from_slice(&line).unwrap_or_default();
                if fields["message"] == ANNOUNCEMENT {
                    return Ok(fields["version"].as_str().and_then(|text| text.parse().ok()));
                }
                line.clear();
            }
            anyhow::Ok(None)
        };
        let version =
            tokio::time::timeout(ANNOUNCEMENT_LIMIT, announced).await.unwrap_or(Ok(None))?;
        Ok(version.filter(|version| *version != UNTAGGED))
    }
}

//! A control plane for each scenario.

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use async_trait::async_trait;
use plumbline_control_plane::{Binaries, ControlPlane, KubernetesVersion, Setup};
use plumbline_world::{Progress, SandboxRequest};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{Cluster, LoadedOptions, Options, TargetCluster, parallelism};

pub struct Planes {
    pub loaded: LoadedOptions,
    /// Such as `v1.34.3`.
    pub kubernetes: String,
    binaries: Binaries,
    /// Starting is the busy part of a sandbox. A limit leaves CPU for the scenarios that run.
    start_ups: Semaphore,
}

impl Planes {
    pub async fn prepare(
        options: &Options,
        kubernetes: Option<KubernetesVersion>,
        progress: &Progress,
    ) -> Result<Self> {
        ensure!(
            cfg!(target_os = "linux"),
            "the local environment needs Linux; use a Linux machine or container, or --env kind"
        );
        let loaded = LoadedOptions::load(options, progress)?;
        let binaries = Binaries::ensure_version(kubernetes, progress.as_ref()).await?;
        let kubernetes = binaries.kubernetes_version().await?;
        Ok(Self { loaded, kubernetes, binaries, start_ups: Semaphore::new(parallelism::cores()) })
    }

    /// Keep the permit until the controller has started too.
    pub async fn start(
        &self,
        request: &SandboxRequest,
        rbac: bool,
    ) -> Result<(OwnPlane, SemaphorePermit<'_>)> {
        let crds = self.loaded.crds(&request.settings)?.clone();
        let permit = self.start_ups.acquire().await?;
        let setup = Setup { crds, rbac, ..Setup::default() };
        let plane = ControlPlane::start_with(&self.binaries, &setup).await?;
        Ok((OwnPlane { plane, folder: request.folder.clone() }, permit))
    }
}

pub struct OwnPlane {
    pub plane: ControlPlane,
    folder: PathBuf,
}

impl OwnPlane {
    pub fn cluster(&self, scope: &str, shared: bool) -> Cluster {
        let Self { plane, .. } = self;
        let (client, url, ca_pem) = (plane.client(), plane.url(), plane.ca_pem().to_owned());
        Cluster { client, url, ca_pem, scope: scope.to_owned(), shared }
    }
}

#[async_trait]
impl TargetCluster for OwnPlane {
    async fn broken(&self) -> Error {
        self.plane.broken().await
    }

    async fn keep_evidence(&self) -> Result<()> {
        self.plane.copy_logs(&self.folder)
    }

    async fn close(&self) -> Result<()> {
        self.plane.stop().await;
        Ok(())
    }
}

use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use async_trait::async_trait;
use plumbline_control_plane::{Binaries, ControlPlane, Setup};
use plumbline_history::{ControllerConfig, OfferedType};
use plumbline_world::{
    ControllerSettings, Description, Environment, Progress, Sandbox, SandboxRequest,
};
use tokio::sync::Semaphore;

use crate::{
    Cluster, FakeSandbox, LoadedOptions, Options, TargetCluster, parallelism, start_as_process,
};

const SCOPE: &str = "plumbline";

/// Gives every scenario a control plane, a cloud and a controller of its own.
pub struct Local {
    options: Options,
    description: Description,
    prepared: Option<(Binaries, LoadedOptions)>,
    /// Starting is the busy part of a sandbox. A limit leaves CPU for the scenarios that run.
    start_ups: Semaphore,
}

impl Local {
    /// Touches nothing. The options are checked when the environment comes up.
    pub fn new(options: Options) -> Self {
        let description = options.describe("local");
        Self {
            options,
            description,
            prepared: None,
            start_ups: Semaphore::new(parallelism::cores()),
        }
    }
}

#[async_trait]
impl Environment for Local {
    fn description(&self) -> &Description {
        &self.description
    }

    fn controller_config(&self, settings: &ControllerSettings) -> Option<ControllerConfig> {
        self.options.controller_config(settings)
    }

    fn instance_types(&self) -> Vec<OfferedType> {
        plumbline_fake_aws::offered_types()
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        ensure!(
            cfg!(target_os = "linux"),
            "the local environment needs Linux; use a Linux machine or container, or --env kind"
        );
        let loaded = LoadedOptions::load(&self.options, progress)?;
        let binaries = Binaries::ensure(progress.as_ref()).await?;
        self.description.info.kubernetes = Some(binaries.kubernetes_version().await?);
        self.prepared = Some((binaries, loaded));
        Ok(())
    }

    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        let (binaries, loaded) =
            self.prepared.as_ref().context("the local environment is not up")?;
        let setup = Setup { crds: loaded.crds(&request.settings)?.clone(), ..Setup::default() };
        let _permit = self.start_ups.acquire().await?;
        let plane = ControlPlane::start_with(binaries, &setup).await?;
        let cluster = Cluster {
            client: plane.client(),
            url: plane.url(),
            ca_pem: plane.ca_pem().to_owned(),
            scope: SCOPE.to_owned(),
            shared: false,
        };
        let folder = request.folder.clone();
        let (controller, fakes) = tokio::select! {
            biased;
            failure = plane.broken() => return Err(failure),
            started = start_as_process(loaded, cluster, request) => started?,
        };
        Ok(Box::new(FakeSandbox { controller, fakes, venue: Box::new(OwnPlane { plane, folder }) }))
    }

    async fn down(&mut self, _: &Progress) -> Result<()> {
        self.prepared = None;
        Ok(())
    }
}

struct OwnPlane {
    plane: ControlPlane,
    folder: PathBuf,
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

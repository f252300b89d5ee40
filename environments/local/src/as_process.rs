//! The controller as a process, behind its API proxy.

use std::fs;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, api::ObjectMeta};
use plumbline_fake_aws::Settings;
use plumbline_history::{Action, keys};
use plumbline_world::{SandboxRequest, Scope};
use tokio::sync::Mutex;

use crate::{Fakes, LoadedOptions, RunningController, controller::Controller};

/// The API server that a controller uses. It already has the CRDs of [`LoadedOptions::crds`].
pub struct Cluster {
    /// An administrator's, which never retries by itself.
    pub client: Client,
    pub url: String,
    pub ca_pem: String,
    /// See [`Scope::name`].
    pub scope: String,
    /// See [`Scope::shared`].
    pub shared: bool,
}

/// Makes the scope's namespace if need be, and returns once the controller runs.
pub async fn start_as_process(
    loaded: &LoadedOptions,
    cluster: Cluster,
    request: SandboxRequest,
) -> Result<(Box<dyn RunningController>, Fakes)> {
    let as_administrator = cluster.client.clone();
    start_as_process_with(loaded, cluster, request, Settings::default(), as_administrator).await
}

/// The same on a cloud with these settings, for a controller that has the rights of this client.
pub async fn start_as_process_with(
    loaded: &LoadedOptions,
    cluster: Cluster,
    request: SandboxRequest,
    cloud: Settings,
    controllers_client: Client,
) -> Result<(Box<dyn RunningController>, Fakes)> {
    let Cluster { client, url, ca_pem, scope: name, shared } = cluster;
    let folder = &request.folder;
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    create_namespace(&client, &name).await?;
    let settings = Settings {
        cluster_endpoint: url,
        cluster_ca: ca_pem,
        kubernetes_version: client.apiserver_version().await?.git_version,
        extra_tags: [(keys::SCOPE.to_owned(), name.clone())].into(),
        ..cloud
    };
    let scope =
        Scope { name, shared, node_class: Default::default(), node_pool: None, cpu_limit: None };
    let fakes =
        Fakes::start(loaded.provider.clone(), client.clone(), settings, scope, &request).await?;
    let starting = Controller::start(
        loaded,
        &request,
        client.clone(),
        controllers_client,
        &fakes.aws,
        fakes.faults.clone(),
    );
    let controller = tokio::select! {
        biased;
        failure = fakes.unimplemented_call() => return Err(failure),
        started = starting => started?,
    };
    fakes.aws.apply_aws_auth(&client).await?;
    Ok((Box::new(Mutex::new(controller)), fakes))
}

#[async_trait]
impl RunningController for Mutex<Controller> {
    async fn perform(&self, action: Action) -> Result<()> {
        let mut controller = self.lock().await;
        match action {
            Action::KillController => controller.kill_leader().await,
            Action::StartController => controller.start_missing().await,
            Action::UpgradeController => controller.upgrade().await,
            other => bail!("{other:?} is not an action on the controller"),
        }
    }

    async fn prepare(&self, start: crate::NextStart) -> Result<()> {
        self.lock().await.prepare(start);
        Ok(())
    }

    async fn metrics(&self) -> Result<Option<String>> {
        self.lock().await.metrics().await
    }

    async fn last_records(&self) {
        self.lock().await.record_usage();
    }

    async fn stop(&self) -> Result<()> {
        self.lock().await.stop_all().await;
        Ok(())
    }
}

async fn create_namespace(client: &Client, name: &str) -> Result<()> {
    let metadata = ObjectMeta {
        name: Some(name.to_owned()),
        labels: Some([(keys::SCOPE.to_owned(), name.to_owned())].into()),
        ..ObjectMeta::default()
    };
    let namespace = Namespace { metadata, ..Namespace::default() };
    match Api::all(client.clone()).create(&Default::default(), &namespace).await {
        Err(kube::Error::Api(refusal)) if refusal.is_already_exists() => Ok(()),
        created => created.map(drop).with_context(|| format!("cannot make the namespace {name}")),
    }
}

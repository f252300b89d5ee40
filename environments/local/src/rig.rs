use std::{
    fs,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Error, Result, anyhow};
use async_trait::async_trait;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, api::ObjectMeta};
use plumbline_fake_aws::{FakeAws, Settings};
use plumbline_fake_kubelet::Kubelets;
use plumbline_fault_board::FaultBoard;
use plumbline_history::{Action, FaultId, Injection, keys};
use plumbline_world::{Examiner, Scope, Stage, StageRequest};

use crate::{Kit, Provider, controller::Controller};

/// The API server that a rig works against. It already has the CRDs of [`Kit::crds`].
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

/// The controller as a process, with its API proxy, a fake AWS and fake kubelets. Closing it stops
/// them all, and leaves the objects in the cluster to the cluster's owner.
pub struct Rig {
    controller: tokio::sync::Mutex<Controller>,
    kubelets: Mutex<Option<Kubelets>>,
    aws: FakeAws,
    faults: FaultBoard,
    client: Client,
    scope: Scope,
    folder: PathBuf,
}

impl Rig {
    /// Makes the scope's namespace if need be, and returns once the controller runs.
    pub async fn start(kit: &Kit, cluster: Cluster, request: StageRequest) -> Result<Self> {
        let Cluster { client, url, ca_pem, scope, shared } = cluster;
        let folder = request.folder.clone();
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        create_namespace(&client, &scope).await?;
        let faults = FaultBoard::new(request.recorder.clone());
        let settings = Settings {
            cluster_endpoint: url,
            cluster_ca: ca_pem,
            kubernetes_version: client.apiserver_version().await?.git_version,
            extra_tags: [(keys::SCOPE.to_owned(), scope.clone())].into(),
            ..Settings::default()
        };
        // Every provider's controller is pointed at it, so that none can reach the real AWS.
        let aws = FakeAws::start(settings, request.recorder.clone(), faults.clone()).await?;
        let (node_class, kubelets) = match &kit.provider {
            Provider::Aws => (aws.node_class(), Some(Kubelets::start(client.clone(), aws.clone()))),
            Provider::Other { node_class } => (node_class.clone(), None),
        };
        let controller = tokio::select! {
            biased;
            failure = unanswerable_call(&aws) => return Err(failure),
            started = Controller::start(kit, &request, client.clone(), &aws, faults.clone()) => started?,
        };
        aws.apply_aws_auth(&client).await?;
        let scope = Scope { name: scope, shared, node_class, node_pool: None, cpu_limit: None };
        let (controller, kubelets) = (controller.into(), kubelets.into());
        Ok(Self { controller, kubelets, aws, faults, client, scope, folder })
    }

    fn kubelets(&self) -> MutexGuard<'_, Option<Kubelets>> {
        self.kubelets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Stage for Rig {
    fn client(&self) -> Client {
        self.client.clone()
    }

    fn scope(&self) -> &Scope {
        &self.scope
    }

    async fn inject(&self, id: FaultId, injection: Injection) -> Result<()> {
        self.faults.inject(id, injection);
        Ok(())
    }

    async fn heal(&self, id: FaultId) -> Result<()> {
        self.faults.heal(id);
        Ok(())
    }

    async fn perform(&self, action: Action) -> Result<()> {
        match action {
            Action::KillController => self.controller.lock().await.kill_leader().await,
            Action::StartController => self.controller.lock().await.start_missing().await,
            Action::UpgradeController => self.controller.lock().await.upgrade().await,
            Action::ReportCondition { node, condition, status, age } => {
                let kubelets = self.kubelets();
                let kubelets = kubelets.as_ref().context("no fake kubelets run here")?;
                kubelets.report_condition(&node, &condition, status, age)
            }
            on_the_cloud => self.aws.perform(&on_the_cloud),
        }
    }

    async fn broken(&self) -> Error {
        unanswerable_call(&self.aws).await
    }

    fn examiner(&self) -> Option<Examiner> {
        // Another provider has no fake kubelets, and launches nothing on the fake AWS.
        self.kubelets().is_some().then(|| self.aws.examiner(self.client.clone()))
    }

    async fn last_records(&self) {
        self.controller.lock().await.record_usage();
    }

    async fn keep_evidence(&self) -> Result<()> {
        for instance in self.aws.instances() {
            if let Some(output) = self.aws.console_output(&instance.id) {
                let file = self.folder.join(format!("console-{}.log", instance.id));
                fs::write(&file, output)
                    .with_context(|| format!("cannot write {}", file.display()))?;
            }
        }
        Ok(())
    }

    async fn close(&self) -> Result<()> {
        self.controller.lock().await.stop_all().await;
        self.kubelets().take();
        self.aws.shutdown();
        Ok(())
    }
}

async fn unanswerable_call(aws: &FakeAws) -> Error {
    anyhow!("the fake AWS cannot answer the controller: {}", aws.unimplemented().await)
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

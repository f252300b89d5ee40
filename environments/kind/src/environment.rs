use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use plumbline_control_plane::install_crds;
use plumbline_history::{Autoscaler, ControllerConfig, OfferedType};
use plumbline_local::{
    Cluster, FakeSandbox, Fakes, LoadedOptions, RunningController, start_as_process,
};
use plumbline_shared_cluster::{
    ControllerContainer, ControllerPods, Persistent, SharedCluster, kubernetes_version,
};
use plumbline_world::{
    ControllerSettings, Description, Environment, Progress, Sandbox, SandboxRequest, Scope,
};
use serde_json::json;

use crate::{
    Deployment, Options,
    access::Access,
    in_cluster::{Chart, remove_release, start_in_cluster},
    ownership::{ClusterStatus, Ownership},
    route::Route,
    target::KindCluster,
    workloads,
};

/// No instance has to end first, so this is only the API server's own work.
const CLEARING_LIMIT: Duration = Duration::from_mins(3);

/// One kind cluster, on which each scenario in turn gets a cloud and a controller of its own.
pub struct Kind {
    options: Options,
    description: Description,
    ownership: Ownership,
    created: bool,
    ready: Option<(Access, Controller)>,
}

enum Controller {
    Process(LoadedOptions),
    Pod(Chart, Option<ControllerContainer>),
}

impl Kind {
    pub fn new(options: Options) -> Result<Self> {
        let (description, ownership) = (options.describe()?, Ownership::of(&options.settings)?);
        Ok(Self { options, description, ownership, created: false, ready: None })
    }

    async fn check_controller(&self, progress: &Progress) -> Result<Controller> {
        match &self.options.deployment {
            Deployment::Process(options) => {
                LoadedOptions::load(options, progress).map(Controller::Process)
            }
            Deployment::Helm { version, variables } => {
                ensure!(
                    self.description.autoscaler != Autoscaler::Karpenter { version: None },
                    "cannot tell which version the chart holds; give --karpenter VERSION"
                );
                let chart = Chart {
                    settings: self.options.settings.helm.clone(),
                    version: *version,
                    variables: variables.clone(),
                    kubeconfig: self.ownership.kubeconfig().to_owned(),
                };
                let container = chart.check().await?;
                Ok(Controller::Pod(chart, container))
            }
        }
    }

    async fn check_status(&self) -> Result<ClusterStatus> {
        let status = self.ownership.status().await?;
        ensure!(
            status != ClusterStatus::Foreign || self.options.allow_foreign,
            "Plumbline did not create the kind cluster {}. Agree to its use with \
             --allow-existing-cluster, or set `kind.cluster` to another name",
            self.ownership.name()
        );
        Ok(status)
    }

    async fn provide_cluster(&mut self, progress: &Progress) -> Result<Access> {
        let _lock = self.ownership.lock().await?;
        let status = self.check_status().await?;
        if status == ClusterStatus::Unfinished {
            self.ownership.remove(progress).await?;
        }
        if matches!(status, ClusterStatus::Absent | ClusterStatus::Unfinished) {
            self.created = true;
            self.ownership.create(&self.options.settings, progress).await?;
        }
        let access = self.ownership.access().await?;
        let version = kubernetes_version(&access.client).await.with_context(|| {
            format!(
                "the kind cluster {} is not usable; `plumbline down` deletes it",
                self.ownership.name()
            )
        })?;
        workloads::refuse_another_karpenter(&access.client).await?;
        workloads::keep_daemons_off_fake_nodes(&access.client).await?;
        self.description.info.kubernetes = Some(version);
        Ok(access)
    }

    async fn deploy(
        &self,
        scope: &Scope,
        request: SandboxRequest,
    ) -> Result<(Box<dyn RunningController>, Fakes)> {
        let (access, controller) = self.ready()?;
        let is_pod = matches!(controller, Controller::Pod(..));
        if is_pod || ControllerPods::default().exist(&access.client).await? {
            remove_release(self.ownership.kubeconfig()).await?;
        }
        match controller {
            Controller::Process(loaded) => {
                install_crds(&access.client, loaded.crds(&request.settings)?).await?;
                let Access { client, url, ca_pem } = access.clone();
                let cluster =
                    Cluster { client, url, ca_pem, scope: scope.name.clone(), shared: true };
                start_as_process(loaded, cluster, request).await
            }
            Controller::Pod(chart, _) => {
                let route = match &self.options.settings.route {
                    Some(route) => route.clone(),
                    None => Route::find(&access.client).await?,
                };
                start_in_cluster(chart, access, &route, scope, request).await
            }
        }
    }

    fn container(&self) -> Option<&ControllerContainer> {
        match &self.ready {
            Some((_, Controller::Pod(_, container))) => container.as_ref(),
            _ => None,
        }
    }

    fn ready(&self) -> Result<&(Access, Controller)> {
        self.ready.as_ref().context("the kind environment is not up")
    }
}

#[async_trait]
impl Environment for Kind {
    fn description(&self) -> &Description {
        &self.description
    }

    fn controller_config(&self, settings: &ControllerSettings) -> Option<ControllerConfig> {
        match &self.options.deployment {
            Deployment::Process(options) => options.controller_config(settings),
            Deployment::Helm { version, .. } => self.container()?.config(settings, *version),
        }
    }

    fn instance_types(&self) -> Vec<OfferedType> {
        plumbline_fake_aws::offered_types()
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        let controller = self.check_controller(progress).await?;
        self.ready = Some((self.provide_cluster(progress).await?, controller));
        self.description.info.image = self.container().map(|it| it.image.clone());
        let (name, kubeconfig) = (self.ownership.name(), self.ownership.kubeconfig().display());
        progress(&format!("The kind cluster {name} is up; its kubeconfig is {kubeconfig}"));
        Ok(())
    }

    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        let (access, controller) = self.ready()?;
        let cluster = SharedCluster {
            client: access.client.clone(),
            node_class: json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass"}),
            node_pool: None,
            cpu_limit: None,
            controller: matches!(controller, Controller::Pod(..)).then(ControllerPods::default),
            deletion: CLEARING_LIMIT,
        };
        let lease = cluster.simulated_lease(&request).await?;
        match self.deploy(lease.scope(), request).await {
            Ok((controller, fakes)) => {
                Ok(Box::new(FakeSandbox { controller, fakes, venue: Box::new(KindCluster(lease)) }))
            }
            Err(error) => {
                lease.last_records().await;
                // The next scenario cleans up if this fails, and the first error says more.
                let _ = lease.close().await;
                Err(error)
            }
        }
    }

    async fn down(&mut self, progress: &Progress) -> Result<()> {
        let came_up = self.ready.take().is_some();
        if self.created && !(came_up && self.options.keep) {
            self.remove(progress).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Persistent for Kind {
    async fn preflight(&self, progress: &Progress) -> Result<()> {
        self.check_controller(progress).await?;
        let plan = match self.check_status().await? {
            ClusterStatus::Absent | ClusterStatus::Unfinished => "created",
            ClusterStatus::Ours | ClusterStatus::Foreign => "reused",
        };
        progress(&format!("The kind cluster {} would be {plan}", self.ownership.name()));
        Ok(())
    }

    async fn remove(&mut self, progress: &Progress) -> Result<()> {
        let _lock = self.ownership.lock().await?;
        self.ownership.remove(progress).await
    }
}

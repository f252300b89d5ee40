use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use plumbline_control_plane::install_crds;
use plumbline_history::Autoscaler;
use plumbline_local::{Cluster, Deployed, Fakes, Kit, Rig, start_as_process};
use plumbline_shared_cluster::{ControllerPods, Lasting, SharedCluster, kubernetes_version};
use plumbline_world::{Description, Environment, Progress, Scope, Stage, StageRequest};
use serde_json::json;

use crate::{
    Deployment, Options,
    access::Access,
    in_cluster::{Chart, remove_release, start_in_cluster},
    ownership::{Ownership, Standing},
    route::Route,
    tenants,
    venue::OnKind,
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
    Process(Kit),
    Pod(Chart),
}

impl Kind {
    pub fn new(options: Options) -> Result<Self> {
        let (description, ownership) = (options.describe()?, Ownership::of(&options.settings)?);
        Ok(Self { options, description, ownership, created: false, ready: None })
    }

    async fn check_controller(&self, progress: &Progress) -> Result<Controller> {
        match &self.options.deployment {
            Deployment::Process(options) => Kit::load(options, progress).map(Controller::Process),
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
                chart.check().await?;
                Ok(Controller::Pod(chart))
            }
        }
    }

    async fn check_standing(&self) -> Result<Standing> {
        let standing = self.ownership.standing().await?;
        ensure!(
            standing != Standing::Foreign || self.options.allow_foreign,
            "Plumbline did not create the kind cluster {}. Agree to its use with \
             --allow-existing-cluster, or set `kind.cluster` to another name",
            self.ownership.name()
        );
        Ok(standing)
    }

    async fn provide_cluster(&mut self, progress: &Progress) -> Result<Access> {
        let _lock = self.ownership.lock().await?;
        let standing = self.check_standing().await?;
        if standing == Standing::Unfinished {
            self.ownership.remove(progress).await?;
        }
        if matches!(standing, Standing::Absent | Standing::Unfinished) {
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
        tenants::refuse_another_karpenter(&access.client).await?;
        tenants::keep_daemons_off_fake_nodes(&access.client).await?;
        self.description.info.kubernetes = Some(version);
        Ok(access)
    }

    async fn deploy(
        &self,
        scope: &Scope,
        request: StageRequest,
    ) -> Result<(Box<dyn Deployed>, Fakes)> {
        let (access, controller) = self.ready()?;
        let is_pod = matches!(controller, Controller::Pod(_));
        if is_pod || ControllerPods::default().exist(&access.client).await? {
            remove_release(self.ownership.kubeconfig()).await?;
        }
        match controller {
            Controller::Process(kit) => {
                install_crds(&access.client, kit.crds(&request.settings)?).await?;
                let Access { client, url, ca_pem } = access.clone();
                let cluster =
                    Cluster { client, url, ca_pem, scope: scope.name.clone(), shared: true };
                start_as_process(kit, cluster, request).await
            }
            Controller::Pod(chart) => {
                let route = match &self.options.settings.route {
                    Some(route) => route.clone(),
                    None => Route::find(&access.client).await?,
                };
                start_in_cluster(chart, access, &route, scope, request).await
            }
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

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        let controller = self.check_controller(progress).await?;
        self.ready = Some((self.provide_cluster(progress).await?, controller));
        let (name, kubeconfig) = (self.ownership.name(), self.ownership.kubeconfig().display());
        progress(&format!("The kind cluster {name} is up; its kubeconfig is {kubeconfig}"));
        Ok(())
    }

    async fn stage(&self, request: StageRequest) -> Result<Box<dyn Stage>> {
        let (access, controller) = self.ready()?;
        let cluster = SharedCluster {
            client: access.client.clone(),
            node_class: json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass"}),
            node_pool: None,
            cpu_limit: None,
            controller: matches!(controller, Controller::Pod(_)).then(ControllerPods::default),
            deletion: CLEARING_LIMIT,
        };
        let turn = cluster.take_simulated_turn(&request).await?;
        match self.deploy(turn.scope(), request).await {
            Ok((controller, fakes)) => {
                Ok(Box::new(Rig { controller, fakes, venue: Box::new(OnKind(turn)) }))
            }
            Err(error) => {
                turn.last_records().await;
                // The next turn clears up if this fails, and the first error says more.
                let _ = turn.close().await;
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
impl Lasting for Kind {
    async fn preflight(&self, progress: &Progress) -> Result<()> {
        self.check_controller(progress).await?;
        let plan = match self.check_standing().await? {
            Standing::Absent | Standing::Unfinished => "created",
            Standing::Ours | Standing::Foreign => "reused",
        };
        progress(&format!("The kind cluster {} would be {plan}", self.ownership.name()));
        Ok(())
    }

    async fn remove(&mut self, progress: &Progress) -> Result<()> {
        let _lock = self.ownership.lock().await?;
        self.ownership.remove(progress).await
    }
}

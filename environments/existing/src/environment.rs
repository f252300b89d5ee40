use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use jiff::SignedDuration;
use kube::Client;
use plumbline_history::{Autoscaler, EnvironmentInfo, Limits, Source, Version};
use plumbline_shared_cluster::{Deployed, Persistent, SharedCluster, connect, kubernetes_version};
use plumbline_world::{
    Capability, Deadlines, Description, Environment, Progress, Sandbox, SandboxRequest,
};

use crate::{
    Settings, permissions,
    templates::{Templates, blank_class},
};

/// Made for real instances, which take minutes to boot and to stop.
pub const DEADLINES: Deadlines = Deadlines {
    wait: Duration::from_mins(16),
    limits: Limits {
        reaction: SignedDuration::from_mins(2),
        join: SignedDuration::from_mins(10),
        initialize: SignedDuration::from_mins(10),
        deletion: SignedDuration::from_mins(15),
    },
};

pub struct Options {
    pub settings: Settings,
    /// The user's word for what runs there. A version that is left out is read from the pods.
    pub autoscaler: Autoscaler,
    /// The user has agreed to scenarios on this cluster.
    pub allowed: bool,
    pub deadlines: Deadlines,
}

pub struct Existing {
    settings: Settings,
    allowed: bool,
    description: Description,
    cluster: Option<SharedCluster>,
    has_run: AtomicBool,
}

impl Existing {
    pub fn new(Options { settings, autoscaler, allowed, deadlines }: Options) -> Self {
        let is_karpenter = matches!(autoscaler, Autoscaler::Karpenter { .. });
        let capabilities = [
            // Until `up` has seen the node class.
            Some(Capability::Aws),
            is_karpenter.then_some(Capability::FullKarpenter),
            (!settings.simulated).then_some(Capability::RealNodes),
        ];
        let description = Description {
            info: EnvironmentInfo {
                name: "existing".into(),
                kubernetes: None,
                simulated: settings.simulated,
                ..Default::default()
            },
            autoscaler,
            capabilities: capabilities.into_iter().flatten().collect(),
            coverage: BTreeSet::new(),
            deadlines,
            parallelism: 1,
        };
        Self { settings, allowed, description, cluster: None, has_run: AtomicBool::new(false) }
    }

    /// The client, and the version of Kubernetes.
    async fn connect(&self, progress: &Progress) -> Result<(Client, String)> {
        let (kubeconfig, context) = self.settings.access()?;
        let reach = async {
            let client = connect(kubeconfig, Some(context.clone())).await?;
            let version = kubernetes_version(&client).await?;
            anyhow::Ok((client, version))
        };
        let reached = reach.await.with_context(|| format!("cannot use the context `{context}`"))?;
        progress(&format!("The context `{context}` has Kubernetes {}", reached.1));
        Ok(reached)
    }

    /// Only reads.
    async fn inspect(&self, progress: &Progress) -> Result<(SharedCluster, Description)> {
        let (client, kubernetes) = self.connect(progress).await?;
        let templates = Templates::read(&client, &self.settings).await?;
        permissions::check(&client, &templates.class_resource).await?;

        let mut description = self.description.clone();
        description.info.kubernetes = Some(kubernetes);
        if templates.class_resource.kind != "EC2NodeClass" {
            description.capabilities.remove(&Capability::Aws);
        }
        let pods = &self.settings.controller;
        if let Autoscaler::Karpenter { version } = &mut description.autoscaler {
            *version = Some(agree(*version, pods.version(&client).await?)?);
        }
        let controller = pods.exist(&client).await?.then(|| pods.clone());
        if controller.is_some() {
            description.coverage.insert(Source::Log);
            let deployed = Deployed::find(pods, &client).await?;
            description.info.image = deployed.map(|it| it.pinned_image());
        } else {
            progress(&format!(
                "No pod in {} has {}, so the controller's log is not recorded",
                pods.namespace, pods.selector
            ));
        }
        progress(&format!(
            "Scenarios of {} start from the NodePool {} and the {} {}, with at most {} CPUs a pool",
            description.autoscaler,
            templates.pool_name,
            templates.class_resource.kind,
            templates.class_name,
            self.settings.cpu_limit
        ));
        let cluster = SharedCluster {
            node_pool: Some(templates.node_pool),
            controller,
            ..self.cluster_of(client, templates.node_class)
        };
        Ok((cluster, description))
    }

    fn cluster_of(&self, client: Client, node_class: serde_json::Value) -> SharedCluster {
        SharedCluster {
            client,
            node_class,
            node_pool: None,
            cpu_limit: Some(self.settings.cpu_limit.get()),
            controller: None,
            deletion: self.description.deadlines.limits.deletion.unsigned_abs(),
        }
    }
}

/// Promises differ by version, so a wrong or unknown one would make a wrong verdict.
fn agree(stated: Option<Version>, found: Option<Version>) -> Result<Version> {
    match (stated, found) {
        (Some(stated), Some(found)) if stated != found => {
            bail!("--karpenter says {stated}, but the cluster runs {found}")
        }
        _ => stated.or(found).context(
            "cannot tell Karpenter's version from its pods; give --karpenter VERSION, or set \
             `existing.controller` in an environment file",
        ),
    }
}

#[async_trait]
impl Environment for Existing {
    fn description(&self) -> &Description {
        &self.description
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        let (_, context) = self.settings.access()?;
        ensure!(
            self.allowed,
            "Plumbline did not create the cluster of the context `{context}`, and scenarios would \
             launch nodes in it. See --dry-run, and agree with --allow-existing-cluster"
        );
        let (cluster, description) = self.inspect(progress).await?;
        (self.cluster, self.description) = (Some(cluster), description);
        Ok(())
    }

    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        let cluster = self.cluster.as_ref().context("the environment is not up")?;
        self.has_run.store(true, Ordering::Relaxed);
        Ok(Box::new(cluster.lease(&request).await?))
    }

    /// A sandbox that was interrupted has not removed its own objects.
    async fn down(&mut self, _: &Progress) -> Result<()> {
        match self.cluster.take() {
            Some(cluster) if *self.has_run.get_mut() => cluster.clear_abandoned().await,
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Persistent for Existing {
    async fn preflight(&self, progress: &Progress) -> Result<()> {
        self.inspect(progress).await.map(drop)
    }

    async fn remove(&mut self, progress: &Progress) -> Result<()> {
        let (client, _) = self.connect(progress).await?;
        let node_class = blank_class(&client).await?;
        progress("Removing what scenarios left");
        self.cluster_of(client, node_class).clear_all().await
    }
}

use anyhow::{Context, Result};
use async_trait::async_trait;
use plumbline_control_plane::KubernetesVersion;
use plumbline_fake_aws::{InstanceRange, Settings};
use plumbline_history::{ControllerConfig, OfferedType};
use plumbline_world::{
    ControllerSettings, Description, Environment, Progress, Sandbox, SandboxRequest,
};

use crate::{FakeSandbox, Options, Planes, TargetCluster, start_as_process_with};

const SCOPE: &str = "plumbline";

/// Gives every scenario a control plane, a cloud and a controller of its own.
pub struct Local {
    options: Options,
    description: Description,
    kubernetes: Option<KubernetesVersion>,
    instance_range: InstanceRange,
    planes: Option<Planes>,
}

impl Local {
    /// Touches nothing. The options are checked when the environment comes up.
    pub fn new(options: Options) -> Self {
        let (description, instance_range) = (options.describe("local"), InstanceRange::default());
        Self { options, description, kubernetes: None, instance_range, planes: None }
    }

    #[doc(hidden)]
    pub fn with_kubernetes(self, kubernetes: Option<KubernetesVersion>) -> Self {
        Self { kubernetes, ..self }
    }

    #[doc(hidden)]
    pub fn with_instance_range(self, instance_range: InstanceRange) -> Self {
        Self { instance_range, ..self }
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
        self.instance_range.offered_types()
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        let planes = Planes::prepare(&self.options, self.kubernetes, progress).await?;
        self.description.info.kubernetes = Some(planes.kubernetes.clone());
        self.planes = Some(planes);
        Ok(())
    }

    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        let planes = self.planes.as_ref().context("the local environment is not up")?;
        let (own, _starting) = planes.start(&request, false).await?;
        let cloud = Settings { instance_range: self.instance_range, ..Settings::default() };
        let (cluster, client) = (own.cluster(SCOPE, false), own.plane.client());
        let (controller, fakes) = tokio::select! {
            biased;
            failure = own.broken() => return Err(failure),
            started = start_as_process_with(&planes.loaded, cluster, request, cloud, client) => started?,
        };
        Ok(Box::new(FakeSandbox { controller, fakes, venue: Box::new(own) }))
    }

    async fn down(&mut self, _: &Progress) -> Result<()> {
        self.planes = None;
        Ok(())
    }
}

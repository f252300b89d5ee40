use anyhow::{Result, ensure};
use async_trait::async_trait;
use plumbline_history::{ControllerConfig, EnvironmentInfo, OfferedType};
use plumbline_shared_cluster::Persistent;
use plumbline_world::{
    ControllerSettings, Deadlines, Description, Environment, Progress, Sandbox, SandboxRequest,
    Usage,
};

use crate::local::Pulls;

pub enum Backend {
    Local(Box<dyn Environment>),
    Persistent(Box<dyn Persistent>),
}

impl Backend {
    pub fn environment(&self) -> &dyn Environment {
        match self {
            Self::Local(local) => local.as_ref(),
            Self::Persistent(persistent) => persistent.as_ref(),
        }
    }

    fn environment_mut(&mut self) -> &mut dyn Environment {
        match self {
            Self::Local(local) => local.as_mut(),
            Self::Persistent(persistent) => persistent.as_mut(),
        }
    }
}

/// An environment under the name and deadlines of its file, with the releases that it needs.
pub struct Selected {
    pub backend: Backend,
    description: Description,
    pulls: Pulls,
    dry_run: bool,
}

impl Selected {
    pub fn new(
        backend: Backend,
        name: String,
        deadlines: Deadlines,
        pulls: Pulls,
        dry_run: bool,
    ) -> Self {
        let mut description =
            Description { deadlines, ..backend.environment().description().clone() };
        description.info.name = name;
        Self { backend, description, pulls, dry_run }
    }
}

#[async_trait]
impl Environment for Selected {
    fn description(&self) -> &Description {
        &self.description
    }

    fn controller_config(&self, settings: &ControllerSettings) -> Option<ControllerConfig> {
        self.backend.environment().controller_config(settings)
    }

    fn instance_types(&self) -> Vec<OfferedType> {
        self.backend.environment().instance_types()
    }

    fn expect_usage(&mut self, usage: Usage) {
        self.backend.environment_mut().expect_usage(usage);
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        self.pulls.pull(progress).await?;
        match &mut self.backend {
            Backend::Persistent(persistent) if self.dry_run => {
                persistent.preflight(progress).await?
            }
            // `local` only checks its options and fills the cache here.
            backend => backend.environment_mut().up(progress).await?,
        }
        let learnt = self.backend.environment().description().clone();
        let name = self.description.info.name.clone();
        self.description.info = EnvironmentInfo { name, ..learnt.info };
        self.description.autoscaler = learnt.autoscaler;
        self.description.capabilities = learnt.capabilities;
        self.description.coverage = learnt.coverage;
        if self.dry_run {
            progress("The checks have passed, and no cluster was created or changed");
        }
        Ok(())
    }

    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        ensure!(!self.dry_run, "no scenario runs under --dry-run");
        self.backend.environment().stage(request).await
    }

    async fn down(&mut self, progress: &Progress) -> Result<()> {
        if self.dry_run {
            return Ok(());
        }
        self.backend.environment_mut().down(progress).await
    }
}

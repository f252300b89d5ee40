use anyhow::{Error, Result};
use async_trait::async_trait;
use plumbline_history::{Action, FaultId, Injection};
use plumbline_world::{FactCollector, Sandbox, Scope};

use crate::Fakes;

/// A controller and its fakes, on a cluster that someone else provides.
pub struct FakeSandbox {
    pub controller: Box<dyn RunningController>,
    pub fakes: Fakes,
    pub venue: Box<dyn TargetCluster>,
}

/// A running controller.
#[async_trait]
pub trait RunningController: Send + Sync {
    /// Only actions on the controller come here.
    async fn perform(&self, action: Action) -> Result<()>;

    async fn last_records(&self) {}

    async fn stop(&self) -> Result<()>;

    #[doc(hidden)]
    async fn prepare(&self, start: crate::NextStart) -> Result<()> {
        anyhow::bail!("only a controller that runs as a process can start {start:?}")
    }

    #[doc(hidden)]
    async fn metrics(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

/// A control plane of the scenario's own, or a lease on a shared one. See [`Sandbox`].
#[async_trait]
pub trait TargetCluster: Send + Sync {
    async fn broken(&self) -> Error;

    async fn last_records(&self) {}

    async fn keep_evidence(&self) -> Result<()>;

    async fn close(&self) -> Result<()>;
}

#[async_trait]
impl Sandbox for FakeSandbox {
    fn client(&self) -> kube::Client {
        self.fakes.client.clone()
    }

    fn scope(&self) -> &Scope {
        &self.fakes.scope
    }

    async fn inject(&self, id: FaultId, injection: Injection) -> Result<()> {
        self.fakes.faults.inject(id, injection);
        Ok(())
    }

    async fn heal(&self, id: FaultId) -> Result<()> {
        self.fakes.faults.heal(id);
        Ok(())
    }

    async fn perform(&self, action: Action) -> Result<()> {
        match action {
            Action::KillController | Action::StartController | Action::UpgradeController => {
                self.controller.perform(action).await
            }
            _ => self.fakes.perform(action),
        }
    }

    async fn broken(&self) -> Error {
        tokio::select! {
            failure = self.venue.broken() => failure,
            failure = self.fakes.unimplemented_call() => failure,
        }
    }

    fn simulation(&self) -> Option<&dyn plumbline_world::Simulation> {
        Some(self)
    }

    fn examiner(&self) -> Option<FactCollector> {
        self.fakes.examiner()
    }

    async fn last_records(&self) {
        tokio::join!(self.controller.last_records(), self.venue.last_records());
    }

    async fn keep_evidence(&self) -> Result<()> {
        self.fakes.keep_consoles().and(self.venue.keep_evidence().await)
    }

    /// The controller goes first, so that it puts back no finalizer.
    async fn close(&self) -> Result<()> {
        let stopped = self.controller.stop().await;
        self.fakes.stop();
        stopped.and(self.venue.close().await)
    }
}

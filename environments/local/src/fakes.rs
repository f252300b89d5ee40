use std::{
    fs,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Error, Result, anyhow};
use kube::Client;
use plumbline_fake_aws::{FakeAws, Settings};
use plumbline_fake_kubelet::Kubelets;
use plumbline_fault_board::FaultBoard;
use plumbline_history::Action;
use plumbline_world::{FactCollector, SandboxRequest, Scope};

use crate::Provider;

/// One scenario's fake AWS and fake kubelets, and the faults that they obey.
pub struct Fakes {
    pub aws: FakeAws,
    pub(crate) faults: FaultBoard,
    pub(crate) client: Client,
    pub scope: Scope,
    kubelets: Mutex<Option<Kubelets>>,
    provider: Provider,
    folder: PathBuf,
}

impl Fakes {
    /// The provider's node class and pool take the place of the scope's.
    pub async fn start(
        provider: Provider,
        client: Client,
        settings: Settings,
        scope: Scope,
        request: &SandboxRequest,
    ) -> Result<Self> {
        let faults = FaultBoard::new(request.recorder.clone());
        // Every provider's controller is pointed at it, so that none can reach the real AWS.
        let aws = FakeAws::start(settings, request.recorder.clone(), faults.clone()).await?;
        let kubelets = match provider.is_aws() {
            true => Kubelets::start(client.clone(), aws.clone()),
            false => Kubelets::adopt_every_node(client.clone()),
        };
        let node_class = provider.node_class(aws.node_class());
        let scope = Scope { node_class, node_pool: provider.node_pool(), ..scope };
        let kubelets = Mutex::new(Some(kubelets));
        Ok(Self { aws, faults, client, scope, kubelets, provider, folder: request.folder.clone() })
    }

    pub(crate) fn perform(&self, action: Action) -> Result<()> {
        let Action::ReportCondition { node, condition, status, age } = action else {
            return self.aws.perform(&action);
        };
        let kubelets = self.kubelets();
        let kubelets = kubelets.as_ref().context("the sandbox is closed")?;
        kubelets.report_condition(&node, &condition, status, age)
    }

    pub(crate) async fn unimplemented_call(&self) -> Error {
        anyhow!("the fake AWS cannot answer the controller: {}", self.aws.unimplemented().await)
    }

    pub(crate) fn examiner(&self) -> Option<FactCollector> {
        self.provider.is_aws().then(|| self.aws.fact_collector(self.client.clone()))
    }

    pub(crate) fn keep_consoles(&self) -> Result<()> {
        for instance in self.aws.instances() {
            let Some(output) = self.aws.console_output(&instance.id) else { continue };
            let file = self.folder.join(format!("console-{}.log", instance.id));
            fs::write(&file, output).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }

    pub(crate) fn stop(&self) {
        self.kubelets().take();
        self.aws.shutdown();
    }

    pub(crate) fn kubelets(&self) -> MutexGuard<'_, Option<Kubelets>> {
        self.kubelets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

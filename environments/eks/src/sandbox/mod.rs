//! One scenario's lease on the cluster, with the cloud's side of it.

mod instances;
mod queues;
mod spot;

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use plumbline_diagnosis_sdk::SdkCloud;
use plumbline_history::{Action, Event, FaultId, Injection, InstanceId, Recorder, Script, keys};
use plumbline_shared_cluster::{ClusterLease, cloud::PolledCloud};
use plumbline_world::{ControllerSettings, FactCollector, Sandbox, SandboxRequest, Scope};

use self::{instances::OfScope, queues::Queues};
use crate::{cluster::Cluster, ec2::tagged, inventory::Inventory};

pub(crate) struct EksSandbox {
    cluster: Arc<Cluster>,
    lease: ClusterLease,
    cloud: PolledCloud,
    queues: Arc<Queues>,
    settings: ControllerSettings,
    folder: PathBuf,
    poll: Duration,
}

impl EksSandbox {
    pub async fn open(
        cluster: Arc<Cluster>,
        request: SandboxRequest,
        poll: Duration,
    ) -> Result<Self> {
        let prepare = async {
            cluster.run_controller(&request.settings).await?;
            record_image(&cluster, &request.recorder).await
        };
        let lease = cluster.shared.lease_after(&request, prepare).await?;
        let SandboxRequest { recorder, folder, settings } = request;
        let scope = &lease.scope().name;
        let ec2 = OfScope { account: cluster.account.clone(), scope: scope.clone() };
        let mut cloud = PolledCloud::start(ec2, lease.client(), scope, &recorder, poll);
        let instances = cloud.instances.clone();
        let queues = Arc::new(Queues { cluster: cluster.clone(), instances, recorder });
        cloud.spawn(queues.clone().follow(poll));
        Ok(Self { cluster, lease, cloud, queues, settings, folder, poll })
    }

    /// A scenario's mistake must not reach an instance of anybody else.
    async fn own<'a>(&self, id: &'a InstanceId) -> Result<&'a str> {
        if !self.cloud.instances.includes(id).await? {
            bail!("{id} is not an instance of this scenario");
        }
        Ok(&id.0)
    }

    async fn keep_console(&self, id: &InstanceId) -> Result<()> {
        let Some(text) = self.cluster.account.console_output(&id.0).await? else { return Ok(()) };
        let path = self.folder.join(format!("console-{id}.log"));
        // Line by line, since scrubbing also cuts a long text short.
        let lines = text.lines().map(|line| plumbline_evidence::scrub(line) + "\n");
        fs::write(&path, lines.collect::<String>())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// The history has already shown any instance that the controller left running.
    async fn remove_from_the_cloud(&self) -> Result<()> {
        let Cluster { account, run, .. } = &*self.cluster;
        for instance in account.live_instances(tagged(keys::SCOPE, &self.scope().name)).await? {
            account.terminate(instance.instance_id().unwrap_or_default()).await?;
        }
        for experiment in Inventory::of_experiments(account, &run.id).await.complete()? {
            match experiment.remove(account).await {
                // It ended by itself meanwhile.
                Err(error) if error.is("ValidationException") => {}
                other => other?,
            }
        }
        Ok(())
    }
}

async fn record_image(cluster: &Cluster, recorder: &Recorder) -> Result<()> {
    if let Some(deployed) = cluster.deployed().await? {
        let step = format!("test the image {}", deployed.pinned_image());
        recorder.record(Event::Script(Script::Step(step)));
    }
    Ok(())
}

#[async_trait]
impl Sandbox for EksSandbox {
    fn client(&self) -> kube::Client {
        self.lease.client()
    }

    fn scope(&self) -> &Scope {
        self.lease.scope()
    }

    fn examiner(&self) -> Option<FactCollector> {
        Some(FactCollector {
            cloud: Arc::new(SdkCloud::new(&self.cluster.account.config)),
            kubernetes: Arc::new(self.client()),
            cluster: self.cluster.run.id.to_string(),
        })
    }

    async fn inject(&self, id: FaultId, injection: Injection) -> Result<()> {
        self.cloud.inject(id, injection).await
    }

    async fn heal(&self, id: FaultId) -> Result<()> {
        self.cloud.heal(id).await
    }

    async fn perform(&self, action: Action) -> Result<()> {
        let account = &self.cluster.account;
        match &action {
            Action::ReclaimSpot(id) => {
                spot::reclaim(&self.cluster, self.own(id).await?, self.poll).await
            }
            Action::TerminateInstance(id) => Ok(account.terminate(self.own(id).await?).await?),
            Action::StopInstance(id) => Ok(account.stop(self.own(id).await?).await?),
            Action::SendNotice(notice) => self.queues.send(notice).await,
            Action::KillController => {
                let survivors = self.settings.replicas.saturating_sub(1);
                self.cluster.deployment.kill_leader(survivors.into()).await
            }
            Action::StartController => self.cluster.deployment.start_missing().await,
            Action::UpgradeController => {
                self.cluster.install().await?;
                self.cluster.deployment.run_with(&self.settings).await?;
                record_image(&self.cluster, &self.queues.recorder).await
            }
            _ => self.lease.perform(action).await,
        }
    }

    async fn broken(&self) -> anyhow::Error {
        self.cloud.broken(self.lease.broken()).await
    }

    async fn last_records(&self) {
        self.cloud.instances.finish().await;
        self.lease.last_records().await;
    }

    async fn keep_evidence(&self) -> Result<()> {
        for id in self.cloud.instances.ids().await {
            self.keep_console(&id).await?;
        }
        self.lease.keep_evidence().await
    }

    async fn close(&self) -> Result<()> {
        self.cloud.stop().await;
        // Only a controller that has the scenario's feature gates can remove what they let it make.
        let running = self.cluster.deployment.run_with(&self.settings).await;
        let cleared = self.lease.clear().await;
        let removed = self.remove_from_the_cloud().await;
        let restored = self.cluster.run_controller(&ControllerSettings::DEFAULT).await;
        running.and(cleared).and(removed).and(restored).and(self.lease.close().await)
    }
}

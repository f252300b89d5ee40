//! A sandbox of fakes, of which a scenario sees and can do only what it could on EKS.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use anyhow::{Error, Result, anyhow};
use async_trait::async_trait;
use plumbline_eks_settings::Intervals;
use plumbline_fake_aws::FakeAws;
use plumbline_fake_kubelet::run_volume_driver;
use plumbline_history::{
    Action, Ending, Event, FaultId, Injection, Instance, Notice, QueueEvent, Recorder, Script,
};
use plumbline_local::FakeSandbox;
use plumbline_shared_cluster::{
    ClusterLease,
    cloud::{ListInstances, PollError, PolledCloud},
};
use plumbline_world::{FactCollector, Sandbox, Scope};
use serde_json::Value;

use crate::{manifests, meter::Meter, records::Notices};

struct Ec2(FakeAws);

#[async_trait]
impl ListInstances for Ec2 {
    async fn list(&self) -> Result<Vec<Arc<Instance>>, PollError> {
        Ok(self.0.instances())
    }
}

pub struct LikeEks {
    fake: FakeSandbox,
    lease: ClusterLease,
    history: Recorder,
    notices: Notices,
    meter: Meter,
    cloud: PolledCloud,
    upgraded_roles: Vec<Value>,
    has_completed: Arc<AtomicBool>,
}

impl LikeEks {
    pub fn new(
        fake: FakeSandbox,
        lease: ClusterLease,
        history: Recorder,
        notices: Notices,
        meter: Meter,
        upgraded_roles: Vec<Value>,
    ) -> Self {
        let (client, poll) = (fake.client(), Intervals::default().poll.0);
        let ec2 = Ec2(fake.fakes.aws.clone());
        let mut cloud = PolledCloud::start(ec2, client.clone(), &fake.scope().name, &history, poll);
        cloud.spawn(notices.clone().follow(history.clone(), poll));
        cloud.spawn(async {
            run_volume_driver(client).await;
            anyhow!("the volume driver has ended")
        });
        let has_completed = Arc::<AtomicBool>::default();
        let listener = has_completed.clone();
        history.listen(move |record| {
            if record.event == Event::Script(Script::End(Ending::Completed)) {
                listener.store(true, Ordering::Relaxed);
            }
        });
        Self { fake, lease, history, notices, meter, cloud, upgraded_roles, has_completed }
    }

    /// It is recorded first, as on `eks`, and so not again when the queue is read.
    fn send(&self, notice: Notice) -> Result<()> {
        let message = format!("plumbline-{}", self.history.now().as_nanosecond());
        self.history.record(Event::Queue(QueueEvent::Sent { message, notice: notice.clone() }));
        self.fake.fakes.aws.perform(&Action::SendNotice(notice.clone()))?;
        self.notices.forget(&notice);
        Ok(())
    }
}

#[async_trait]
impl Sandbox for LikeEks {
    fn client(&self) -> kube::Client {
        self.fake.client()
    }

    fn scope(&self) -> &Scope {
        self.fake.scope()
    }

    async fn inject(&self, id: FaultId, injection: Injection) -> Result<()> {
        self.cloud.inject(id, injection).await
    }

    async fn heal(&self, id: FaultId) -> Result<()> {
        self.cloud.heal(id).await
    }

    async fn perform(&self, action: Action) -> Result<()> {
        match action {
            Action::SendNotice(notice) => self.send(notice),
            Action::UpgradeController => {
                manifests::apply(&self.client(), &self.upgraded_roles).await?;
                self.fake.perform(action).await
            }
            Action::ReclaimSpot(_)
            | Action::StopInstance(_)
            | Action::TerminateInstance(_)
            | Action::KillController
            | Action::StartController => self.fake.perform(action).await,
            _ => self.lease.perform(action).await,
        }
    }

    async fn broken(&self) -> Error {
        self.cloud.broken(self.fake.broken()).await
    }

    fn examiner(&self) -> Option<FactCollector> {
        self.fake.examiner()
    }

    async fn last_records(&self) {
        self.cloud.instances.finish().await;
    }

    async fn keep_evidence(&self) -> Result<()> {
        self.fake.keep_evidence().await
    }

    /// The cluster is thrown away, but on EKS the next scenario would wait for this clean-up.
    async fn close(&self) -> Result<()> {
        let cleared = match self.has_completed.load(Ordering::Relaxed) {
            true => self.lease.close().await.and_then(|()| self.meter.write()),
            false => Ok(()),
        };
        self.cloud.stop().await;
        cleared.and(self.fake.close().await)
    }
}

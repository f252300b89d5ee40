use std::{sync::Arc, time::Duration};

use anyhow::{Error, Result};
use plumbline_history::{FaultId, Injection, Recorder};
use tokio::{sync::Mutex, task::JoinSet};

use super::{ListInstances, PolledInstances, boots::FailedBoots};

/// One scenario's instances and boot faults, with the tasks that follow them.
pub struct PolledCloud {
    pub instances: Arc<PolledInstances>,
    boots: Arc<FailedBoots>,
    followers: Mutex<JoinSet<Error>>,
}

impl PolledCloud {
    pub fn start(
        cloud: impl ListInstances,
        client: kube::Client,
        scope: &str,
        recorder: &Recorder,
        poll: Duration,
    ) -> Self {
        let boots = Arc::new(FailedBoots::new(client, scope, recorder.clone()));
        let instances = Arc::new(PolledInstances::new(cloud, recorder.clone(), boots.clone()));
        let mut started = Self { instances, boots, followers: Mutex::default() };
        started.spawn(started.instances.clone().follow(poll));
        started.spawn(started.boots.clone().follow());
        started
    }

    /// The task ends only if it breaks.
    pub fn spawn(&mut self, follower: impl Future<Output = Error> + Send + 'static) {
        self.followers.get_mut().spawn(follower);
    }

    /// Polls first, so that the fault is not counted against an instance that was there before.
    pub async fn inject(&self, id: FaultId, injection: Injection) -> Result<()> {
        self.instances.refresh().await?;
        self.boots.inject(id, injection).await
    }

    pub async fn heal(&self, id: FaultId) -> Result<()> {
        self.boots.heal(id).await
    }

    /// Waits until `cluster` or one of the tasks breaks.
    pub async fn broken(&self, cluster: impl Future<Output = Error>) -> Error {
        let mut followers = self.followers.lock().await;
        tokio::select! {
            error = cluster => error,
            Some(ended) = followers.join_next() => ended.unwrap_or_else(Into::into),
        }
    }

    pub async fn stop(&self) {
        self.followers.lock().await.shutdown().await;
    }
}

//! Records a scenario's instances by polling EC2.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Event, Instance, InstanceId, InstanceState, Recorder, Source};
use tokio::{
    sync::{Mutex, Notify},
    time::{sleep, timeout},
};

use super::boots::FailedBoots;

/// A poll that took longer than this, retries included, may have missed a state.
const SLOW_POLL: SignedDuration = SignedDuration::from_secs(20);
/// How long EC2 may be out of reach before the scenario is given up.
const LONGEST_OUTAGE: SignedDuration = SignedDuration::from_mins(5);
/// However busy the claims are, EC2 is asked no more often than this.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

#[async_trait]
pub trait ListInstances: Send + Sync + 'static {
    /// Those of one scenario, terminated ones included.
    async fn list(&self) -> Result<Vec<Arc<Instance>>, PollError>;
}

#[derive(Debug, thiserror::Error)]
#[error("{cause:#}")]
pub struct PollError {
    pub cause: anyhow::Error,
    /// Asking again will not help.
    pub is_final: bool,
}

pub struct PolledInstances {
    cloud: Box<dyn ListInstances>,
    recorder: Recorder,
    boots: Arc<FailedBoots>,
    /// Held during a poll, so that an older answer never follows a newer one.
    known: Mutex<Known>,
}

struct Known {
    instances: BTreeMap<InstanceId, Arc<Instance>>,
    as_of: Timestamp,
}

impl PolledInstances {
    pub(super) fn new(
        cloud: impl ListInstances,
        recorder: Recorder,
        boots: Arc<FailedBoots>,
    ) -> Self {
        let known = Known { instances: BTreeMap::new(), as_of: recorder.now() }.into();
        Self { cloud: Box::new(cloud), recorder, boots, known }
    }

    /// Polls early when a claim changes, since its instance has then most likely changed too.
    pub(super) async fn follow(self: Arc<Self>, poll: Duration) -> anyhow::Error {
        let claim_changed = Arc::new(Notify::new());
        let listener = claim_changed.clone();
        self.recorder.listen(move |record| {
            if matches!(record.event, Event::Claim(_)) {
                listener.notify_one();
            }
        });
        loop {
            if let Err(error) = self.refresh().await {
                let outage = self.recorder.now().duration_since(self.known.lock().await.as_of);
                if error.is_final || outage > LONGEST_OUTAGE {
                    return error.into();
                }
            }
            sleep(SHORTEST_PAUSE.min(poll)).await;
            let _ = timeout(poll.saturating_sub(SHORTEST_PAUSE), claim_changed.notified()).await;
        }
    }

    pub async fn refresh(&self) -> Result<(), PollError> {
        let mut known = self.known.lock().await;
        let asked = self.recorder.now();
        let listed = self.cloud.list().await;
        if listed.is_err() || self.recorder.now().duration_since(asked) > SLOW_POLL {
            self.recorder.record(Event::Gap { source: Source::Instances, since: known.as_of });
        }
        for instance in listed? {
            let before = known.instances.get(&instance.id);
            if before.is_none_or(|before| is_update(before, &instance)) {
                self.recorder.record(Event::Instance(instance.clone()));
                if known.instances.insert(instance.id.clone(), instance.clone()).is_none() {
                    self.boots.launched(&instance);
                }
            }
        }
        known.as_of = self.recorder.now();
        Ok(())
    }

    pub async fn finish(&self) {
        // A failure has been recorded as a gap, which is all that can be done about it now.
        let _ = self.refresh().await;
    }

    /// Asks EC2 again before it says no.
    pub async fn includes(&self, id: &InstanceId) -> Result<bool, PollError> {
        if !self.ids().await.contains(id) {
            self.refresh().await?;
        }
        Ok(self.ids().await.contains(id))
    }

    pub async fn ids(&self) -> Vec<InstanceId> {
        self.known.lock().await.instances.keys().cloned().collect()
    }
}

/// EC2's answers come from replicas, and a stale one can show a state that has passed.
fn is_update(before: &Instance, now: &Instance) -> bool {
    use InstanceState::*;
    let is_stale = match (before.state, now.state) {
        (Terminated, state) => state != Terminated,
        (ShuttingDown, state) => !state.is_terminating(),
        (Running, Pending) | (Stopping, Pending | Running) | (Stopped, Stopping) => true,
        _ => false,
    };
    !is_stale && before != now
}

#[cfg(test)]
mod tests {
    use super::{InstanceState::*, *};

    #[test]
    fn a_stale_answer_never_brings_an_instance_back() {
        let updates = |before, now| {
            let instance = |state| Instance { state, ..Instance::default() };
            is_update(&instance(before), &instance(now))
        };
        assert!(
            updates(Pending, Running) && updates(Running, Terminated) && updates(Stopped, Pending)
        );
        assert!(!updates(Running, Running) && !updates(Running, Pending));
        assert!(!updates(ShuttingDown, Running) && !updates(Terminated, ShuttingDown));
    }
}

//! Sends notices to the controller's queue, and records those that AWS itself sends there.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::Result;
use futures::future::try_join_all;
use plumbline_fixtures::messages::{self, Envelope};
use plumbline_history::{Event, Notice, QueueEvent, Recorder};
use plumbline_shared_cluster::cloud::PolledInstances;
use tokio::time::sleep;

use crate::{cluster::Cluster, error::AwsResult, sqs::Message};

pub(super) struct Queues {
    pub cluster: Arc<Cluster>,
    pub instances: Arc<PolledInstances>,
    pub recorder: Recorder,
}

impl Queues {
    /// EventBridge refuses events that claim to come from AWS, so this goes straight to the queue.
    pub async fn send(&self, notice: &Notice) -> Result<()> {
        let Cluster { account, outputs, .. } = &*self.cluster;
        let id = format!("plumbline-{:016x}", fastrand::u64(..));
        let time = self.recorder.now();
        let envelope = Envelope { id: &id, account: &account.id, region: &account.region, time };
        let body = messages::body(notice, &envelope);
        // Recorded first, or the controller's reaction could come before its cause.
        self.recorder
            .record(Event::Queue(QueueEvent::Sent { message: id, notice: notice.clone() }));
        Ok(account.send_message(&outputs.queue_url, &body).await?)
    }

    pub async fn follow(self: Arc<Self>, poll: Duration) -> anyhow::Error {
        let mut seen = BTreeSet::new();
        loop {
            match self.read_batch(&mut seen).await {
                Ok(0) => sleep(poll).await,
                Ok(_) => {}
                Err(error) => return error.into(),
            }
        }
    }

    /// Takes one batch from the witness queue, and says how large it was.
    async fn read_batch(&self, seen: &mut BTreeSet<String>) -> AwsResult<usize> {
        let Cluster { account, outputs, .. } = &*self.cluster;
        let queue = &outputs.witness_queue_url;
        let batch = account.receive_messages(queue).await?;
        // The queue hears of every instance in the region.
        let ours = self.instances.ids().await;
        for Message { id, body, .. } in &batch {
            let notice = messages::notice(body);
            if notice.instances().iter().any(|it| ours.contains(it)) && seen.insert(id.clone()) {
                self.recorder
                    .record(Event::Queue(QueueEvent::Sent { message: id.clone(), notice }));
            }
        }
        try_join_all(batch.iter().map(|message| account.delete_message(queue, message))).await?;
        Ok(batch.len())
    }
}

//! What a history gets to hear of the fakes and of the controller.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use anyhow::Error;
use plumbline_history::{ControllerEvent, Event, Notice, QueueEvent, Recorder};
use plumbline_shared_cluster::LogFilter;

/// The queue's messages that the history has yet to hear of, by id.
#[derive(Clone, Default)]
pub struct Notices(Arc<Mutex<Vec<(String, Notice)>>>);

/// Of all that the fakes and the controller record, lets through what EKS would show.
pub fn pass_on(all: &Recorder, history: &Recorder, scope: &str) -> Notices {
    let (notices, log) = (Notices::default(), LogFilter::following(scope, history));
    let (queued, history) = (notices.clone(), history.clone());
    all.listen(move |record| match &record.event {
        Event::Log(line) => {
            let text = serde_json::to_string(line).unwrap_or_default();
            if let Some(line) = log.filter((**line).clone(), &text) {
                history.record(Event::Log(line.into()));
            }
        }
        Event::Controller(ControllerEvent::Usage { .. }) => {}
        event @ Event::Controller(_) => history.record(event.clone()),
        Event::Queue(QueueEvent::Sent { message, notice }) => {
            queued.lock().push((message.clone(), notice.clone()));
        }
        _ => {}
    });
    notices
}

impl Notices {
    fn lock(&self) -> MutexGuard<'_, Vec<(String, Notice)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn forget(&self, notice: &Notice) {
        self.lock().retain(|(_, queued)| queued != notice);
    }

    /// As late as `eks` may read its second queue, and so at times after the controller has acted.
    pub async fn follow(self, history: Recorder, poll: Duration) -> Error {
        loop {
            tokio::time::sleep(poll).await;
            let batch = std::mem::take(&mut *self.lock());
            for (message, notice) in batch {
                history.record(Event::Queue(QueueEvent::Sent { message, notice }));
            }
        }
    }
}

use std::{pin::pin, sync::Arc, time::Duration};

use anyhow::Result;
use futures::AsyncBufReadExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, api::LogParams};
use plumbline_history::{Event, Source};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{cursor::Cursor, transcript::Transcript};
use crate::connect::in_time;

const PAUSE: Duration = Duration::from_millis(500);
const CATCH_UP_LIMIT: Duration = Duration::from_secs(10);

/// Reads one pod's log for as long as the pod lasts.
pub struct Reader {
    pub pods: Api<Pod>,
    pub pod: String,
    pub container: String,
    pub transcript: Arc<Transcript>,
    /// Lines from before the turn are not asked for.
    pub turn_began: Instant,
    pub cursor: Cursor,
    /// Set while lines written since then may not have been read.
    pub unread_since: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Ongoing,
    SoFar,
    BeforeRestart,
}

impl Reader {
    /// `restarts` closes when the pod is gone.
    pub async fn run(mut self, restarts: watch::Receiver<i32>, finish: CancellationToken) {
        if finish.run_until_cancelled(self.follow(restarts)).await.is_none() {
            self.catch_up(Part::SoFar).await;
        }
        self.admit_gap();
    }

    async fn follow(&mut self, restarts: watch::Receiver<i32>) {
        let mut followed = *restarts.borrow();
        while restarts.has_changed().is_ok() {
            let current = *restarts.borrow();
            // A kubelet keeps the log of only one ended container.
            if current > followed + 1 {
                self.unread_since.get_or_insert(self.transcript.recorder.now());
                self.admit_gap();
            }
            if current > followed && self.unread_since.is_some() {
                self.catch_up(Part::BeforeRestart).await;
                self.admit_gap();
            }
            followed = current;
            let outcome = self.read(Part::Ongoing).await;
            self.note(outcome.is_ok());
            sleep(PAUSE).await;
        }
    }

    async fn catch_up(&mut self, part: Part) {
        let outcome = timeout(CATCH_UP_LIMIT, self.read(part)).await;
        self.note(matches!(outcome, Ok(Ok(()))));
    }

    fn note(&mut self, read_to_the_end: bool) {
        let since = self.unread_since.unwrap_or_else(|| self.transcript.recorder.now());
        self.unread_since = (!read_to_the_end).then_some(since);
    }

    fn admit_gap(&mut self) {
        if let Some(since) = self.unread_since.take() {
            self.transcript.recorder.record(Event::Gap { source: Source::Log, since });
        }
    }

    async fn read(&mut self, part: Part) -> Result<()> {
        let since_time = self.cursor.resume();
        // Seconds are counted back on the node's clock, which need not agree with ours.
        let since_seconds = self.turn_began.elapsed().as_secs() as i64 + 1;
        let params = LogParams {
            container: Some(self.container.clone()),
            follow: part == Part::Ongoing,
            previous: part == Part::BeforeRestart,
            since_seconds: since_time.is_none().then_some(since_seconds),
            since_time,
            timestamps: true,
            ..LogParams::default()
        };
        let mut stream = pin!(in_time(self.pods.log_stream(&self.pod, &params)).await?);
        let mut line = Vec::new();
        while stream.read_until(b'\n', &mut line).await? > 0 {
            if let Some(text) = self.cursor.take(String::from_utf8_lossy(&line).trim_end()) {
                self.transcript.add(text);
            }
            line.clear();
        }
        Ok(())
    }
}

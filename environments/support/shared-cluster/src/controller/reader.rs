use std::{pin::pin, sync::Arc, time::Duration};

use anyhow::Result;
use futures::AsyncBufReadExt;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, api::LogParams};
use plumbline_history::{Event, Source};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{cursor::Cursor, scoped_log::ScopedLog};
use crate::connect::{status_code, with_timeout};

const PAUSE: Duration = Duration::from_millis(500);
const CATCH_UP_LIMIT: Duration = Duration::from_secs(10);
/// A stream is opened again after this long, since a load balancer can drop an idle one unseen.
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
/// A line that is held up for longer no longer tells when anything happened.
const LONGEST_LAG: SignedDuration = SignedDuration::from_secs(3);
const LAST_LINES: i64 = 200;

/// Reads one pod's log for as long as the pod lasts.
pub struct Reader {
    pub pods: Api<Pod>,
    pub pod: String,
    pub container: String,
    pub log: Arc<ScopedLog>,
    /// Lines from before the scenario are not asked for. Absent for a container that had already
    /// ended, of which the last lines are.
    pub started: Option<Instant>,
    /// The shortest time from a line's stamp to its arrival, which holds the skew of the node's clock.
    pub least_lag: Option<SignedDuration>,
    pub cursor: Cursor,
    /// Set while lines written since then may not have been read.
    pub unread_since: Option<Timestamp>,
}

#[derive(Clone, Copy)]
pub struct ContainerState {
    pub restarts: i32,
    pub running: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum LogRange {
    Ongoing,
    SoFar,
    BeforeRestart,
}

impl Reader {
    /// `state` closes when the pod is gone.
    pub async fn run(mut self, state: watch::Receiver<ContainerState>, finish: CancellationToken) {
        let pod_is_there = finish.run_until_cancelled(self.follow(state.clone())).await.is_none();
        if pod_is_there && state.borrow().running {
            self.catch_up(LogRange::SoFar).await;
        }
        self.record_gap();
    }

    async fn follow(&mut self, mut state: watch::Receiver<ContainerState>) {
        let mut followed = state.borrow().restarts;
        while state.has_changed().is_ok() {
            let ContainerState { restarts, running } = *state.borrow_and_update();
            if restarts > followed {
                self.cover_restarts(restarts - followed).await;
                followed = restarts;
            }
            if running {
                let outcome = self.read(LogRange::Ongoing).await;
                // Nothing is lost with a pod whose log had been read to its end.
                if outcome.as_ref().err().and_then(status_code) != Some(404) {
                    self.note(outcome.is_ok());
                }
                sleep(PAUSE).await;
            } else {
                if self.unread_since.is_some() {
                    self.catch_up(LogRange::SoFar).await;
                }
                let _ = state.changed().await;
            }
        }
    }

    /// A kubelet keeps the log of only one ended container.
    async fn cover_restarts(&mut self, count: i32) {
        if count > 1 {
            self.note(false);
            self.record_gap();
        }
        if count > 1 || self.unread_since.is_some() {
            self.catch_up(LogRange::BeforeRestart).await;
            self.record_gap();
        }
    }

    async fn catch_up(&mut self, range: LogRange) {
        let outcome = timeout(CATCH_UP_LIMIT, self.read(range)).await;
        self.note(matches!(outcome, Ok(Ok(()))));
    }

    fn note(&mut self, read_to_the_end: bool) {
        let since = self.unread_since.unwrap_or_else(|| self.log.recorder.now());
        self.unread_since = (!read_to_the_end).then_some(since);
    }

    fn record_gap(&mut self) {
        if let Some(since) = self.unread_since.take() {
            self.log.recorder.record(Event::Gap { source: Source::Log, since });
        }
    }

    async fn read(&mut self, range: LogRange) -> Result<()> {
        let since_time = self.cursor.resume();
        // Seconds are counted back on the node's clock, which need not agree with ours.
        let since_seconds = self.started.map(|it| it.elapsed().as_secs() as i64 + 1);
        let params = LogParams {
            container: Some(self.container.clone()),
            follow: range == LogRange::Ongoing,
            previous: range == LogRange::BeforeRestart,
            since_seconds: since_seconds.filter(|_| since_time.is_none()),
            tail_lines: (since_seconds.is_none() && since_time.is_none()).then_some(LAST_LINES),
            since_time,
            timestamps: true,
            ..LogParams::default()
        };
        let mut stream = pin!(with_timeout(self.pods.log_stream(&self.pod, &params)).await?);
        let mut line = Vec::new();
        while let Ok(read) = timeout(SILENCE_LIMIT, stream.read_until(b'\n', &mut line)).await
            && read? > 0
        {
            let stamped = String::from_utf8_lossy(&line);
            if let Some(text) = self.cursor.take(stamped.trim_end()) {
                let is_late = self.is_late(&stamped);
                self.log.add(text, is_late);
            }
            line.clear();
        }
        Ok(())
    }

    fn is_late(&mut self, line: &str) -> bool {
        let stamp = line.split(' ').next().and_then(|stamp| stamp.parse().ok());
        let Some(lag) = stamp.map(|it| self.log.recorder.now().duration_since(it)) else {
            return false;
        };
        let least = self.least_lag.map_or(lag, |least| least.min(lag));
        self.least_lag = Some(least);
        lag - least > LONGEST_LAG
    }
}

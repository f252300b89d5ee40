use std::{
    collections::{HashMap, HashSet},
    path::Path,
    pin::pin,
    sync::Arc,
};

use anyhow::Result;
use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod};
use kube::{
    Api, Client, ResourceExt,
    runtime::{WatchStreamExt, watcher},
};
use plumbline_history::{ControllerEvent, Event, Recorder, Source};
use plumbline_world::SandboxRequest;
use tokio::{sync::watch, time::Instant};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use super::{
    ControllerPods,
    cursor::Cursor,
    pods::{is_live, status_of, version_of},
    reader::{ContainerState, Reader},
    scoped_log::ScopedLog,
};

/// Records the controller's pods and their logs until it is finished or dropped.
pub struct PodFollower {
    log: Arc<ScopedLog>,
    tasks: TaskTracker,
    finish: DropGuard,
}

impl PodFollower {
    pub async fn start(
        client: &Client,
        controller: &ControllerPods,
        scope: &str,
        request: &SandboxRequest,
    ) -> Result<Self> {
        let log = ScopedLog::create(Some(scope), &request.recorder, &request.folder)?;
        Self::start_with(client, controller, log.into()).await
    }

    /// Records all that the controller says, whatever it is about.
    pub async fn of_cluster(
        client: &Client,
        controller: &ControllerPods,
        recorder: &Recorder,
        folder: &Path,
    ) -> Result<Self> {
        let log = ScopedLog::create(None, recorder, folder)?;
        Self::start_with(client, controller, log.into()).await
    }

    async fn start_with(
        client: &Client,
        controller: &ControllerPods,
        log: Arc<ScopedLog>,
    ) -> Result<Self> {
        let (tasks, finish) = (TaskTracker::new(), CancellationToken::new());
        let mut replicas = Replicas {
            pods: controller.api(client),
            log: log.clone(),
            tasks: tasks.clone(),
            finish: finish.clone(),
            started: (Instant::now(), log.recorder.now()),
            by_uid: HashMap::new(),
            ever_ran: false,
        };
        controller.list(client).await?.iter().for_each(|pod| replicas.observe(pod));
        tasks.spawn(replicas.watch(watcher::Config::default().labels(&controller.selector)));
        Ok(Self { log, tasks, finish: finish.drop_guard() })
    }

    /// Reads the logs to their present end.
    pub async fn finish(&self) {
        self.finish.token().cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub fn check_file(&self) -> Result<()> {
        self.log.check_file()
    }
}

struct Replicas {
    pods: Api<Pod>,
    log: Arc<ScopedLog>,
    tasks: TaskTracker,
    finish: CancellationToken,
    started: (Instant, Timestamp),
    by_uid: HashMap<String, Replica>,
    ever_ran: bool,
}

struct Replica {
    name: String,
    state: watch::Sender<ContainerState>,
}

impl Replicas {
    async fn watch(mut self, config: watcher::Config) {
        let mut events = pin!(watcher(self.pods.clone(), config).default_backoff());
        let mut listed = HashSet::new();
        // The watcher tries again after an error, and lists anew if it has missed something.
        while let Some(Some(event)) = self.finish.run_until_cancelled(events.next()).await {
            match event {
                Ok(watcher::Event::Apply(pod)) => self.observe(&pod),
                Ok(watcher::Event::Delete(pod)) => self.keep(|uid| pod.uid().as_ref() != Some(uid)),
                Ok(watcher::Event::Init) => listed.clear(),
                Ok(watcher::Event::InitApply(pod)) => {
                    listed.extend(pod.uid());
                    self.observe(&pod);
                }
                Ok(watcher::Event::InitDone) => self.keep(|uid| listed.contains(uid)),
                Err(_) => {}
            }
        }
        if !self.ever_ran {
            let gap = Event::Gap { source: Source::Log, since: self.started.1 };
            self.log.recorder.record(gap);
        }
    }

    fn observe(&mut self, pod: &Pod) {
        let (Some(uid), Some(status)) = (pod.uid(), status_of(pod)) else { return };
        let running = status.state.as_ref().is_some_and(|state| state.running.is_some());
        // One that waits for a restart may wait for longer than a watch lasts.
        let is_crashed = self.log.is_whole() && !running && is_live(pod) && exit(status).is_some();
        if (running || is_crashed) && !self.by_uid.contains_key(&uid) {
            if is_crashed {
                let (replica, status) = (pod.name_any(), exit_of(status));
                let crashed = ControllerEvent::Crashed { replica, status };
                self.log.recorder.record(Event::Controller(crashed));
            }
            let replica = self.start_reading(pod.name_any(), status, is_crashed);
            self.by_uid.insert(uid.clone(), replica);
        }
        let Some(known) = self.by_uid.get(&uid) else { return };
        let record = |event| self.log.recorder.record(Event::Controller(event));
        let before =
            known.state.send_replace(ContainerState { restarts: status.restart_count, running });
        let restarted = before.restarts < status.restart_count;
        let replica = known.name.clone();
        if before.running && (restarted || !running) {
            record(match is_live(pod) {
                true => {
                    ControllerEvent::Crashed { replica: replica.clone(), status: exit_of(status) }
                }
                false => ControllerEvent::Stopped { replica: replica.clone() },
            });
        }
        if running && (restarted || !before.running) {
            record(ControllerEvent::Started { replica, version: version_of(pod) });
        }
    }

    fn start_reading(
        &mut self,
        name: String,
        status: &ContainerStatus,
        is_crashed: bool,
    ) -> Replica {
        let state =
            watch::Sender::new(ContainerState { restarts: status.restart_count, running: false });
        let reader = Reader {
            pods: self.pods.clone(),
            pod: name.clone(),
            container: status.name.clone(),
            log: self.log.clone(),
            started: (!is_crashed).then_some(self.started.0),
            least_lag: None,
            cursor: Cursor::default(),
            unread_since: Some(self.log.recorder.now()),
        };
        self.tasks.spawn(reader.run(state.subscribe(), self.finish.clone()));
        self.ever_ran = true;
        Replica { name, state }
    }

    /// Forgets the pods whose UIDs do not pass, since they are gone.
    fn keep(&mut self, still_there: impl Fn(&String) -> bool) {
        for (_, gone) in self.by_uid.extract_if(|uid, _| !still_there(uid)) {
            if gone.state.borrow().running {
                let stopped = ControllerEvent::Stopped { replica: gone.name };
                self.log.recorder.record(Event::Controller(stopped));
            }
        }
    }
}

fn exit(status: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    status.state.iter().chain(&status.last_state).find_map(|state| state.terminated.as_ref())
}

fn exit_of(status: &ContainerStatus) -> String {
    match exit(status) {
        Some(exit) => match &exit.reason {
            Some(reason) => format!("exit status {} ({reason})", exit.exit_code),
            None => format!("exit status {}", exit.exit_code),
        },
        None => "an unknown exit status".into(),
    }
}

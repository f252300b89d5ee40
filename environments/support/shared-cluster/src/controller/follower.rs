use std::{
    collections::{HashMap, HashSet},
    pin::pin,
    sync::Arc,
};

use anyhow::Result;
use futures::StreamExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::{
    Api, Client, ResourceExt,
    runtime::{WatchStreamExt, watcher},
};
use plumbline_history::{ControllerEvent, Event, Source};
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
        let log = Arc::new(ScopedLog::create(scope, request)?);
        let (tasks, finish) = (TaskTracker::new(), CancellationToken::new());
        let mut replicas = Replicas {
            pods: controller.api(client),
            log: log.clone(),
            tasks: tasks.clone(),
            finish: finish.clone(),
            started: (Instant::now(), request.recorder.now()),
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
        if running && !self.by_uid.contains_key(&uid) {
            let replica = self.start_reading(pod.name_any(), status);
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

    fn start_reading(&mut self, name: String, status: &ContainerStatus) -> Replica {
        let state =
            watch::Sender::new(ContainerState { restarts: status.restart_count, running: false });
        let reader = Reader {
            pods: self.pods.clone(),
            pod: name.clone(),
            container: status.name.clone(),
            log: self.log.clone(),
            started: self.started.0,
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

fn exit_of(status: &ContainerStatus) -> String {
    let mut states = status.state.iter().chain(&status.last_state);
    match states.find_map(|state| state.terminated.as_ref()) {
        Some(exit) => match &exit.reason {
            Some(reason) => format!("exit status {} ({reason})", exit.exit_code),
            None => format!("exit status {}", exit.exit_code),
        },
        None => "an unknown exit status".into(),
    }
}

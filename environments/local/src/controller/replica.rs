//! One run of the controller's process, and its records.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Error, Result, anyhow};
use plumbline_api_proxy::ApiProxy;
use plumbline_control_plane::kubeconfig;
use plumbline_history::{ControllerEvent, Event, Recorder};
use plumbline_process::{Child, Output, end_of_log};
use tokio_util::task::AbortOnDropHandle;

use super::Shared;
use crate::program::Program;

const START_LIMIT: Duration = Duration::from_secs(120);
/// Peak memory cannot be read after a crash, so it is read this often before.
const SAMPLING_PERIOD: Duration = Duration::from_secs(2);

pub(super) struct Replica {
    process: Arc<Process>,
    proxy: ApiProxy,
    log: PathBuf,
    _monitor: AbortOnDropHandle<()>,
}

struct Process {
    name: String,
    child: Child,
    recorder: Recorder,
    /// Set by whichever comes first, a stop or a crash, so that the history tells of only one.
    over: AtomicBool,
}

pub(super) enum Start {
    Running,
    Crashed(Error),
}

impl Replica {
    pub async fn launch(index: usize, program: &Program, shared: &Shared) -> Result<Self> {
        let name =
            if index == 0 { "controller".to_owned() } else { format!("controller-{}", index + 1) };
        let recorder = shared.recorder.clone();
        let proxy =
            ApiProxy::start(shared.upstream.clone(), recorder.clone(), shared.faults.clone())
                .await?;
        let access = kubeconfig(&proxy.url(), proxy.ca_pem(), proxy.token());
        let access = shared.temp.write(&format!("{name}.kubeconfig"), access)?;
        let log = shared.folder.join(format!("{name}.log"));
        let launch = program
            .launch(recorded_output(&log, recorder.clone())?)
            .variables(shared.variables.iter().cloned())
            .variables([("KUBECONFIG", access)])
            .in_folder(shared.temp.path())
            .confined_to([proxy.port(), shared.aws_port]);
        let started = ControllerEvent::Started { replica: name.clone(), version: program.version };
        recorder.record(Event::Controller(started));
        let child = launch.start().await?;
        let process = Arc::new(Process { name, child, recorder, over: AtomicBool::new(false) });
        let monitor = AbortOnDropHandle::new(tokio::spawn(process.clone().monitor()));
        Ok(Self { process, proxy, log, _monitor: monitor })
    }

    /// Any provider's controller, leading or not, watches claims once it has set itself up.
    pub async fn started(&self) -> Result<Start> {
        tokio::select! {
            () = self.proxy.watched("nodeclaims") => Ok(Start::Running),
            status = self.process.child.ended() => {
                self.process.crashed(status.clone());
                Ok(Start::Crashed(self.failure(&format!("ended as it started ({status})"))))
            }
            () = tokio::time::sleep(START_LIMIT) => {
                Err(self.failure(&format!("was not watching NodeClaims after {START_LIMIT:?}")))
            }
        }
    }

    pub fn child(&self) -> &Child {
        &self.process.child
    }

    pub fn is_running(&self) -> bool {
        !self.process.over.load(Ordering::SeqCst)
    }

    pub fn last_led(&self) -> Option<Instant> {
        self.proxy.lease_renewed()
    }

    pub fn record_usage(&self) {
        self.process.record_usage();
    }

    pub async fn stop(&self) {
        if !self.process.over.swap(true, Ordering::SeqCst) {
            self.process.child.kill().await;
            self.process.record_usage();
            self.process.record(ControllerEvent::Stopped { replica: self.process.name.clone() });
        }
    }

    fn failure(&self, what: &str) -> Error {
        anyhow!(
            "the controller {what}. The end of {}:\n{}",
            self.log.display(),
            end_of_log(&self.log)
        )
    }
}

impl Process {
    async fn monitor(self: Arc<Self>) {
        loop {
            match tokio::time::timeout(SAMPLING_PERIOD, self.child.ended()).await {
                Ok(status) => return self.crashed(status),
                Err(_) => drop(self.child.usage()),
            }
        }
    }

    fn crashed(&self, status: String) {
        if !self.over.swap(true, Ordering::SeqCst) {
            self.record_usage();
            self.record(ControllerEvent::Crashed { replica: self.name.clone(), status });
        }
    }

    fn record_usage(&self) {
        if let Some(usage) = self.child.usage() {
            self.record(ControllerEvent::Usage {
                replica: self.name.clone(),
                cpu: usage.cpu.try_into().unwrap_or_default(),
                peak_memory_bytes: usage.peak_memory_bytes,
            });
        }
    }

    fn record(&self, event: ControllerEvent) {
        self.recorder.record(Event::Controller(event));
    }
}

/// Keeps every line in the file, and records log lines and panics.
fn recorded_output(log: &Path, recorder: Recorder) -> Result<Output> {
    let file = File::options().create(true).append(true).open(log);
    let mut file = file.with_context(|| format!("cannot write {}", log.display()))?;
    let mut reader = plumbline_evidence::LiveLog::default();
    Ok(Output::Lines(Box::new(move |line| {
        // A full disk fails the history beside it too, and that is reported.
        let _ = file.write_all((plumbline_evidence::redact(line) + "\n").as_bytes());
        if let Some(line) = reader.read(line) {
            recorder.record(Event::Log(line.into()));
        }
    })))
}

use std::{
    io,
    os::unix::process::CommandExt,
    process::{self, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc::Receiver},
    thread,
    time::Duration,
};

use anyhow::Result;
use rustix::{
    io::retry_on_intr,
    process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid},
};
use tokio::{
    sync::{oneshot, watch},
    task::JoinSet,
};

use crate::Usage;

/// Output ends with the child, unless something that left its process group still holds the pipe.
const OUTPUT_LIMIT: Duration = Duration::from_secs(10);

/// A running program. Dropping it kills the program and whatever that started.
pub struct Child {
    group: Arc<Group>,
    ending: watch::Receiver<Option<ExitStatus>>,
    _relays: JoinSet<()>,
}

/// The child's process group, whose id is ours to use until the child is reaped.
struct Group {
    leader: Pid,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    reaped: bool,
    usage: Option<Usage>,
}

impl Child {
    /// The parent-death signal follows the thread that started a child, so each child gets a thread
    /// that lives exactly as long as it does.
    pub(crate) async fn spawn(mut command: Command, reader: Option<Receiver<()>>) -> Result<Self> {
        let (started, start) = oneshot::channel::<io::Result<Self>>();
        thread::Builder::new().name("child".into()).spawn(move || {
            let spawned = command.spawn();
            // It holds the writing end of the pipe, whose closing ends the reader.
            drop(command);
            let process = match spawned {
                Ok(process) => process,
                Err(error) => return drop(started.send(Err(error))),
            };
            let leader = Pid::from_child(&process);
            let watchdog = start_watchdog(leader);
            let group = Arc::new(Group { leader, state: Mutex::default() });
            let (ended, ending) = watch::channel(None);
            drop(started.send(Ok(Self { group: group.clone(), ending, _relays: JoinSet::new() })));
            let status = group.reap(process);
            drop(watchdog.and_then(|mut watchdog| watchdog.wait()));
            let _ = reader.map(|reader| reader.recv_timeout(OUTPUT_LIMIT));
            ended.send_replace(status.ok());
        })?;
        Ok(start.await??)
    }

    pub(crate) fn with_relays(mut self, relays: JoinSet<()>) -> Self {
        self._relays = relays;
        self
    }

    pub fn id(&self) -> u32 {
        self.group.leader.as_raw_pid().unsigned_abs()
    }

    /// Known on Linux. After the child's end, peak memory is that of the last call before it.
    pub fn usage(&self) -> Option<Usage> {
        self.group.measure()
    }

    /// Waits until the child has ended and all its output is delivered, and says how it ended.
    pub async fn ended(&self) -> String {
        let mut ending = self.ending.clone();
        let status = ending.wait_for(Option::is_some).await.ok().and_then(|status| *status);
        status.map_or_else(|| "unknown status".to_owned(), |status| status.to_string())
    }

    /// Gives the child no chance to clean up.
    pub async fn kill(&self) {
        self.group.measure();
        self.group.kill();
        self.ended().await;
    }
}

/// Kills the group that it joins when our end of its input closes, as it does however we die. The
/// parent-death signal reaches neither a child's own children nor any process outside Linux.
fn start_watchdog(leader: Pid) -> io::Result<process::Child> {
    Command::new("/bin/sh")
        .args(["-c", "read -r nothing; kill -s KILL 0"])
        .env_clear()
        .process_group(leader.as_raw_pid())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

impl Drop for Child {
    /// Waits, so that the child's folder can be removed next.
    fn drop(&mut self) {
        let state = self.group.lock();
        if !state.reaped {
            let _ = kill_process_group(self.group.leader, Signal::KILL);
            self.group.await_leader();
        }
    }
}

impl Group {
    fn kill(&self) {
        let state = self.lock();
        if !state.reaped {
            let _ = kill_process_group(self.leader, Signal::KILL);
        }
    }

    fn measure(&self) -> Option<Usage> {
        let mut state = self.lock();
        if !state.reaped
            && let Some(now) = Usage::of(self.leader)
        {
            let earlier_peak = state.usage.map_or(0, |usage| usage.peak_memory_bytes);
            let peak_memory_bytes = now.peak_memory_bytes.max(earlier_peak);
            state.usage = Some(Usage { peak_memory_bytes, ..now });
        }
        state.usage
    }

    /// Leaves it a zombie, which keeps its id from being reused.
    fn await_leader(&self) {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = retry_on_intr(|| waitid(WaitId::Pid(self.leader), options));
    }

    fn reap(&self, mut process: process::Child) -> io::Result<ExitStatus> {
        self.await_leader();
        self.measure();
        self.kill();
        self.lock().reaped = true;
        process.wait()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

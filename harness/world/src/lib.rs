//! What a scenario may do and wait for, and the traits that an environment fills in.

mod api;
mod app;
mod class;
mod deprecated;
mod diagnosis;
mod environment;
mod expect;
mod faults;
mod node;
mod nodes;
mod object;
mod pool;
mod scenario;
mod settle;
mod simulation;
mod usage;
mod view;
mod wait;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use api::Resource;
pub use app::App;
pub use class::Class;
pub use deprecated::*;
pub use environment::*;
pub use faults::{Faults, Injected};
pub use node::Node;
pub use nodes::Nodes;
pub use object::Object;
pub use plumbline_diagnosis::{Cause, Diagnosis, FactCollector};
use plumbline_history::{Event, Header, History, Recorder, Script, Source, Version};
pub use pool::Pool;
pub use scenario::{Profile, Scenario};
pub use simulation::Simulation;
use tokio::sync::watch;
#[doc(hidden)]
pub use usage::Usage;
pub use view::View;
pub use wait::{Result, Stop};

/// One scenario's cluster, cloud and autoscaler. It writes through the APIs, and reads only from the
/// history, so a scenario knows nothing that its judges do not.
pub struct World {
    sandbox: Arc<dyn Sandbox>,
    client: kube::Client,
    recorder: Recorder,
    deadlines: Deadlines,
    view: Arc<watch::Sender<View>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    faults: faults::FaultState,
    has_default_class: bool,
    is_violated: bool,
    /// What each wait in progress is for, oldest first.
    waits: Vec<String>,
    waives_expectations: bool,
}

/// Follows a recorder from before the sandbox exists, so that a world misses nothing.
#[derive(Clone)]
pub struct Observer {
    recorder: Recorder,
    view: Arc<watch::Sender<View>>,
}

impl Observer {
    pub fn new(recorder: &Recorder, header: &Header) -> Self {
        let history = History { header: header.clone(), records: Vec::new() };
        let view = Arc::new(watch::Sender::new(View::new(history)));
        let follower = view.clone();
        recorder.listen(move |record| follower.send_modify(|view| view.apply(record)));
        Self { recorder: recorder.clone(), view }
    }

    /// `read` must not record.
    pub fn look<T>(&self, read: impl FnOnce(&View) -> T) -> T {
        read(&self.view.borrow())
    }
}

impl World {
    pub fn new(sandbox: Arc<dyn Sandbox>, observer: Observer, deadlines: Deadlines) -> Self {
        let Observer { recorder, view } = observer;
        Self {
            client: sandbox.client(),
            sandbox,
            recorder,
            deadlines,
            view,
            state: Mutex::default(),
        }
    }

    /// `read` must not call back into the world.
    pub fn look<T>(&self, read: impl FnOnce(&View) -> T) -> T {
        read(&self.view.borrow())
    }

    /// Says in the timeline what the scenario is doing.
    pub fn step(&self, words: impl Into<String>) {
        self.record(Script::Step(words.into()));
    }

    /// The full name of a cluster-wide object of this scenario.
    pub fn scoped(&self, name: &str) -> String {
        format!("{}-{name}", self.scope().name)
    }

    pub fn scope(&self) -> &Scope {
        self.sandbox.scope()
    }

    /// Whether this environment lets the history follow that source.
    pub fn records(&self, source: Source) -> bool {
        self.look(|view| view.history.header.coverage.contains(&source))
    }

    /// Whether the release under test is that one or a later one.
    pub fn runs_at_least(&self, major: u16, minor: u16) -> bool {
        self.look(View::version).is_none_or(|version| version >= Version::new(major, minor, 0))
    }

    /// Ample for a node to join and run a pod in this environment, for a timer that must outlast that.
    pub fn boot_time(&self) -> jiff::SignedDuration {
        self.deadlines.limits.join / 2
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.recorder.now()
    }

    fn record(&self, script: Script) {
        self.recorder.record(Event::Script(script));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! What a scenario may do and wait for, and the traits that an environment fills in.

mod api;
mod app;
mod class;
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
mod view;
mod wait;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use api::Resource;
pub use app::App;
pub use class::Class;
pub use environment::*;
pub use faults::{Faults, Injected};
pub use node::Node;
pub use nodes::Nodes;
pub use object::Object;
pub use plumbline_diagnosis::{Cause, Diagnosis, Examiner};
use plumbline_history::{Event, Header, History, Recorder, Script, Source};
pub use pool::Pool;
pub use scenario::{Profile, Scenario};
use tokio::sync::watch;
pub use view::View;
pub use wait::{Result, Stop};

/// One scenario's cluster, cloud and autoscaler. It writes through the APIs, and reads only from the
/// history, so a scenario knows nothing that its judges do not.
pub struct World {
    stage: Arc<dyn Stage>,
    client: kube::Client,
    recorder: Recorder,
    deadlines: Deadlines,
    view: Arc<watch::Sender<View>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    faults: faults::Ledger,
    has_default_class: bool,
    is_lost: bool,
    waives_expectations: bool,
}

/// Follows a recorder from before the stage exists, so that a world misses nothing.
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
    pub fn new(stage: Arc<dyn Stage>, observer: Observer, deadlines: Deadlines) -> Self {
        let Observer { recorder, view } = observer;
        Self { client: stage.client(), stage, recorder, deadlines, view, state: Mutex::default() }
    }

    /// `read` must not call back into the world.
    pub fn look<T>(&self, read: impl FnOnce(&View) -> T) -> T {
        read(&self.view.borrow())
    }

    /// Says in the timeline what the scenario is doing.
    pub fn step(&self, words: impl Into<String>) {
        self.note(Script::Step(words.into()));
    }

    /// The full name of a cluster-wide object of this scenario.
    pub fn scoped(&self, name: &str) -> String {
        format!("{}-{name}", self.scope().name)
    }

    pub fn scope(&self) -> &Scope {
        self.stage.scope()
    }

    /// Whether this environment lets the history follow that source.
    pub fn records(&self, source: Source) -> bool {
        self.look(|view| view.history.header.coverage.contains(&source))
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.recorder.now()
    }

    fn note(&self, script: Script) {
        self.recorder.record(Event::Script(script));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

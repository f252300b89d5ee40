use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::{Instant, sleep};

use crate::{View, World};

pub type Result<T = ()> = std::result::Result<T, Stop>;

/// Why a scenario ends early.
#[derive(Debug)]
pub enum Stop {
    /// A wait ran out.
    GaveUp { waiting_for: String },
    /// The harness or the environment failed.
    Failed(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// How long a wait still gets once a promise is broken.
const WAIT_AFTER_VIOLATION: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_millis(500);

impl World {
    /// Waits until `found` gives a value. It can miss a state that passes quickly, so look for such
    /// a state in the history or the lifecycles, not in the cluster.
    pub async fn until<T>(&self, what: &str, found: impl Fn(&View) -> Option<T>) -> Result<T> {
        self.until_within(SignedDuration::ZERO, what, found).await
    }

    pub async fn until_true(&self, what: &str, is_true: impl Fn(&View) -> bool) -> Result {
        self.until(what, |view| is_true(view).then_some(())).await
    }

    /// As [`World::until`], for something that first has to wait out a timer of Karpenter's.
    pub async fn until_within<T>(
        &self,
        timer: SignedDuration,
        what: &str,
        found: impl Fn(&View) -> Option<T>,
    ) -> Result<T> {
        let (start, stalled_before) = (Instant::now(), self.look(|view| view.stalled));
        let _wait = Wait::start(self, what);
        let mut changes = self.view.subscribe();
        loop {
            let looked = Instant::now();
            if let Some(value) = found(&changes.borrow_and_update()) {
                return Ok(value);
            }
            let limit = if self.state().is_violated {
                WAIT_AFTER_VIOLATION
            } else {
                self.deadlines.wait + timer.unsigned_abs()
            };
            // The judges do not count a stall against the controller, so neither may a wait.
            let stalled = self.look(|view| view.stalled) - stalled_before;
            if start.elapsed() > limit + stalled {
                return Err(Stop::GaveUp { waiting_for: what.to_owned() });
            }
            // In a large cluster, looking after every record would take a core from the controller.
            sleep((looked.elapsed() * 50).min(POLL_INTERVAL * 4)).await;
            tokio::select! {
                _ = changes.changed() => {}
                () = sleep(POLL_INTERVAL) => {}
            }
        }
    }

    /// Gives the autoscaler time to do something that it should not.
    pub async fn pause(&self, time: SignedDuration, why: &str) {
        self.step(format!("wait {time:#} {why}"));
        sleep(time.unsigned_abs()).await;
    }

    /// As [`World::pause`], but over as soon as `has_happened`.
    pub async fn pause_unless(
        &self,
        time: SignedDuration,
        why: &str,
        has_happened: impl Fn(&View) -> bool,
    ) -> Result {
        tokio::select! {
            () = self.pause(time, why) => Ok(()),
            outcome = self.until_within(time, why.trim_start_matches("for "), |view| has_happened(view).then_some(())) => outcome,
        }
    }

    /// What the newest wait in progress is for.
    #[doc(hidden)]
    pub fn waiting_for(&self) -> Option<String> {
        self.state().waits.last().cloned()
    }

    /// Long waits are cut short while the history shows a broken promise.
    pub fn set_violated(&self, is_violated: bool) {
        self.state().is_violated = is_violated;
    }
}

/// Lists a wait among the world's until it ends or is dropped.
struct Wait<'a> {
    world: &'a World,
    what: &'a str,
}

impl<'a> Wait<'a> {
    fn start(world: &'a World, what: &'a str) -> Self {
        world.state().waits.push(what.to_owned());
        Self { world, what }
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let waits = &mut self.world.state().waits;
        if let Some(index) = waits.iter().position(|what| what == self.what) {
            waits.remove(index);
        }
    }
}

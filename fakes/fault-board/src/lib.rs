//! The faults in force during a scenario, shared by the fakes that carry them out.

mod deprecated;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use deprecated::*;
use plumbline_history::{Event, Fault, FaultEvent, FaultId, Injection, Recorder};
use tokio::sync::watch;

#[derive(Clone)]
pub struct FaultBoard {
    recorder: Recorder,
    active: Arc<Mutex<Vec<ActiveFault>>>,
}

struct ActiveFault {
    id: FaultId,
    /// Its counts run down as occasions pass.
    injection: Injection,
    /// Dropped on healing, which wakes whatever the fault holds.
    in_force: watch::Sender<()>,
}

/// One occasion on which a fault was triggered.
pub struct TriggeredFault<T> {
    pub effect: T,
    in_force: watch::Receiver<()>,
}

impl<T> TriggeredFault<T> {
    pub fn is_healed(&self) -> bool {
        self.in_force.has_changed().is_err()
    }

    pub async fn healed(&self) {
        let mut in_force = self.in_force.clone();
        while in_force.changed().await.is_ok() {}
    }
}

impl FaultBoard {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, active: Arc::default() }
    }

    pub fn inject(&self, id: FaultId, injection: Injection) {
        self.lock().push(ActiveFault { id, injection, in_force: watch::Sender::new(()) });
    }

    pub fn heal(&self, id: FaultId) {
        self.lock().retain(|active| active.id != id);
    }

    /// Offers one occasion to the faults for which `applies` gives an effect. The first that is
    /// due is triggered, and the history says so.
    pub fn trigger<T>(
        &self,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Option<TriggeredFault<T>> {
        self.lock().iter_mut().find_map(|active| self.offer(active, target, &applies))
    }

    /// The same, for faults that add up: all that are due are triggered.
    pub fn trigger_all<T>(
        &self,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Vec<TriggeredFault<T>> {
        self.lock().iter_mut().filter_map(|active| self.offer(active, target, &applies)).collect()
    }

    fn offer<T>(
        &self,
        active: &mut ActiveFault,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Option<TriggeredFault<T>> {
        let Injection { fault, skip, times } = &mut active.injection;
        let effect = applies(fault).filter(|_| *times != Some(0))?;
        if *skip > 0 {
            *skip -= 1;
            return None;
        }
        *times = times.map(|left| left - 1);
        let triggered = FaultEvent::Struck { id: active.id, target: target.to_owned() };
        self.recorder.record(Event::Fault(triggered));
        Some(TriggeredFault { effect, in_force: active.in_force.subscribe() })
    }

    fn lock(&self) -> MutexGuard<'_, Vec<ActiveFault>> {
        self.active.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stale_reads(board: &FaultBoard) -> Option<TriggeredFault<()>> {
        board.trigger("i-1", |fault| (*fault == Fault::StaleReads).then_some(()))
    }

    #[test]
    fn a_fault_is_triggered_only_on_the_occasions_that_it_names() {
        let board = FaultBoard::new(Recorder::unsaved());
        board.inject(FaultId(1), Injection { fault: Fault::Redelivery, skip: 0, times: None });
        board.inject(FaultId(2), Injection { fault: Fault::StaleReads, skip: 1, times: Some(2) });
        let triggered: Vec<_> = (0..4).map(|_| stale_reads(&board).is_some()).collect();
        assert_eq!(triggered, [false, true, true, false]);
    }

    #[tokio::test]
    async fn healing_releases_what_a_spent_fault_holds() {
        let board = FaultBoard::new(Recorder::unsaved());
        board.inject(FaultId(1), Injection { fault: Fault::StaleReads, skip: 0, times: Some(1) });
        let fault = stale_reads(&board).unwrap();
        assert!(!fault.is_healed());
        board.heal(FaultId(1));
        fault.healed().await;
        assert!(fault.is_healed());
    }
}

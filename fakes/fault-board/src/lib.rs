//! The faults in force during a scenario, shared by the fakes that carry them out.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plumbline_history::{Event, Fault, FaultEvent, FaultId, Injection, Recorder};
use tokio::sync::watch;

#[derive(Clone)]
pub struct FaultBoard {
    recorder: Recorder,
    armed: Arc<Mutex<Vec<Armed>>>,
}

struct Armed {
    id: FaultId,
    /// Its counts run down as occasions pass.
    injection: Injection,
    /// Dropped on healing, which wakes whatever the fault holds.
    in_force: watch::Sender<()>,
}

/// One occasion on which a fault struck.
pub struct Strike<T> {
    pub effect: T,
    in_force: watch::Receiver<()>,
}

impl<T> Strike<T> {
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
        Self { recorder, armed: Arc::default() }
    }

    pub fn inject(&self, id: FaultId, injection: Injection) {
        self.lock().push(Armed { id, injection, in_force: watch::Sender::new(()) });
    }

    pub fn heal(&self, id: FaultId) {
        self.lock().retain(|armed| armed.id != id);
    }

    /// Offers one occasion to the faults for which `applies` gives an effect. The first that is
    /// due strikes, and the history says so.
    pub fn strike<T>(
        &self,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Option<Strike<T>> {
        self.lock().iter_mut().find_map(|armed| self.offer(armed, target, &applies))
    }

    /// The same, for faults that add up: all that are due strike.
    pub fn strike_all<T>(
        &self,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Vec<Strike<T>> {
        self.lock().iter_mut().filter_map(|armed| self.offer(armed, target, &applies)).collect()
    }

    fn offer<T>(
        &self,
        armed: &mut Armed,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Option<Strike<T>> {
        let Injection { fault, skip, times } = &mut armed.injection;
        let effect = applies(fault).filter(|_| *times != Some(0))?;
        if *skip > 0 {
            *skip -= 1;
            return None;
        }
        *times = times.map(|left| left - 1);
        let struck = FaultEvent::Struck { id: armed.id, target: target.to_owned() };
        self.recorder.record(Event::Fault(struck));
        Some(Strike { effect, in_force: armed.in_force.subscribe() })
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Armed>> {
        self.armed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stale_reads(board: &FaultBoard) -> Option<Strike<()>> {
        board.strike("i-1", |fault| (*fault == Fault::StaleReads).then_some(()))
    }

    #[test]
    fn a_fault_strikes_only_the_occasions_that_it_names() {
        let board = FaultBoard::new(Recorder::unsaved());
        board.inject(FaultId(1), Injection { fault: Fault::Redelivery, skip: 0, times: None });
        board.inject(FaultId(2), Injection { fault: Fault::StaleReads, skip: 1, times: Some(2) });
        let struck: Vec<_> = (0..4).map(|_| stale_reads(&board).is_some()).collect();
        assert_eq!(struck, [false, true, true, false]);
    }

    #[tokio::test]
    async fn healing_releases_what_a_spent_fault_holds() {
        let board = FaultBoard::new(Recorder::unsaved());
        board.inject(FaultId(1), Injection { fault: Fault::StaleReads, skip: 0, times: Some(1) });
        let strike = stale_reads(&board).unwrap();
        assert!(!strike.is_healed());
        board.heal(FaultId(1));
        strike.healed().await;
        assert!(strike.is_healed());
    }
}

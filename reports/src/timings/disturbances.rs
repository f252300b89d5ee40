//! The stretches of a history in which time says little about the autoscaler's speed.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use plumbline_history::{
    Boot, ControllerEvent, Disturbance, Event, Fault, FaultEvent, FaultId, History, Lifecycle,
    Record, Script,
};

use super::{Basis, Owner, Phase};

#[derive(Clone, Copy)]
struct Stretch {
    from: Timestamp,
    to: Timestamp,
}

/// How a fault that struck one instance affects its life.
#[derive(Clone, Copy, PartialEq)]
enum Harm {
    ToStartup,
    ToShutdown,
}

#[derive(Default)]
pub(super) struct Disturbances<'a> {
    simulated: bool,
    general: Vec<Stretch>,
    harmed: Vec<(&'a str, Harm)>,
    backdated: Vec<(&'a str, Timestamp)>,
    faults: HashMap<FaultId, &'a Fault>,
    /// Indices into `general` of the stretches that have not ended yet.
    held: HashMap<FaultId, usize>,
    controller_down: Option<usize>,
}

impl<'a> Disturbances<'a> {
    pub fn of(history: &'a History) -> Self {
        let simulated = history.header.environment.as_ref().is_some_and(|info| info.simulated);
        let mut disturbances = Self { simulated, ..Self::default() };
        history.records.iter().for_each(|record| disturbances.apply(record));
        disturbances
    }

    /// `lives` are those whose progress the span waits for.
    pub fn basis(
        &self,
        phase: Phase,
        from: Timestamp,
        to: Timestamp,
        lives: &[&Lifecycle],
    ) -> Basis {
        let concerns = |name: &str| lives.iter().any(|life| life.names().any(|own| own == name));
        if self.backdated.iter().any(|&(name, at)| (from..=to).contains(&at) && concerns(name)) {
            Basis::Backdated
        } else if self.general.iter().any(|stretch| stretch.from <= to && from <= stretch.to)
            || self.harmed.iter().any(|&(name, harm)| harm.slows(phase) && concerns(name))
        {
            Basis::Disturbed
        } else if self.simulated && phase.owner() != Owner::Controller {
            Basis::Simulated
        } else {
            Basis::Real
        }
    }

    fn apply(&mut self, Record { at, event }: &'a Record) {
        match event {
            Event::Fault(FaultEvent::Injected { id, injection }) => {
                self.faults.insert(*id, &injection.fault);
            }
            Event::Fault(FaultEvent::Struck { id, target }) => self.strike(*id, target, *at),
            Event::Fault(FaultEvent::Healed { id }) => {
                let held = self.held.remove(id);
                self.close(held, *at);
            }
            Event::Controller(
                ControllerEvent::Stopped { .. } | ControllerEvent::Crashed { .. },
            ) if self.controller_down.is_none() => {
                self.controller_down = Some(self.add(*at, Timestamp::MAX));
            }
            Event::Controller(ControllerEvent::Started { .. }) => {
                let down = self.controller_down.take();
                self.close(down, *at);
            }
            Event::Script(Script::Backdate { name, .. }) => self.backdated.push((name, *at)),
            Event::Gap { since, .. } => _ = self.add(*since, *at),
            Event::Stall(length) => _ = self.add(shifted(*at, length.saturating_mul(-1)), *at),
            _ => {}
        }
    }

    fn strike(&mut self, id: FaultId, target: &'a str, at: Timestamp) {
        let effect = match self.faults.get(&id) {
            Some(Fault::Boot(Boot::WithoutUnregisteredTaint) | Fault::Redelivery) => return,
            Some(Fault::Boot(_) | Fault::StaleReads) => {
                return self.harmed.push((target, Harm::ToStartup));
            }
            Some(Fault::HangInShutdown) => return self.harmed.push((target, Harm::ToShutdown)),
            Some(Fault::CloudCall { effect, .. } | Fault::ApiRequest { effect, .. }) => {
                Some(effect)
            }
            _ => None,
        };
        match effect {
            Some(Disturbance::Delay(delay)) => _ = self.add(at, shifted(at, *delay)),
            Some(Disturbance::HoldRequest | Disturbance::HoldReply) => {
                if !self.held.contains_key(&id) {
                    let stretch = self.add(at, Timestamp::MAX);
                    self.held.insert(id, stretch);
                }
            }
            _ => _ = self.add(at, at),
        }
    }

    fn add(&mut self, from: Timestamp, to: Timestamp) -> usize {
        self.general.push(Stretch { from, to });
        self.general.len() - 1
    }

    fn close(&mut self, stretch: Option<usize>, at: Timestamp) {
        if let Some(stretch) = stretch {
            self.general[stretch].to = at;
        }
    }
}

impl Harm {
    fn slows(self, phase: Phase) -> bool {
        use Phase::*;
        match self {
            Self::ToStartup => matches!(
                phase,
                PendingToReady | Registration | Boot | Initialization | NodeStartup | Replacement
            ),
            Self::ToShutdown => matches!(phase, Deletion | Shutdown | Finalizer),
        }
    }
}

fn shifted(at: Timestamp, by: SignedDuration) -> Timestamp {
    at.saturating_add(by).unwrap_or(at)
}

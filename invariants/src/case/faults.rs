//! What each injected fault struck, and for how long that held the controller up.

use std::collections::BTreeMap;

use jiff::Timestamp;
use plumbline_history::*;

use super::Seen;
use crate::time::{Shift, Span};

pub struct Strikes<'h> {
    pub fault: &'h Fault,
    pub targets: Vec<Seen<'h, String>>,
    pub healed: Option<Timestamp>,
}

impl<'h> Strikes<'h> {
    pub fn of(events: &[Seen<'h, FaultEvent>]) -> Vec<Self> {
        let mut faults = BTreeMap::new();
        for event in events {
            if let FaultEvent::Injected { id, injection } = event.value {
                faults.insert(
                    id,
                    Self { fault: &injection.fault, targets: Vec::new(), healed: None },
                );
            } else if let FaultEvent::Struck { id, target } = event.value
                && let Some(strikes) = faults.get_mut(id)
            {
                strikes.targets.push(Seen::new(event.moment(), target));
            } else if let FaultEvent::Healed { id } = event.value
                && let Some(strikes) = faults.get_mut(id)
            {
                strikes.healed.get_or_insert(event.at);
            }
        }
        faults.into_values().collect()
    }

    pub fn struck(&self, name: &str) -> bool {
        self.targets.iter().any(|target| target.value == name)
    }

    /// From the first strike to the end of the last. Back-off doubles, so after a run of failures
    /// the next try can be as far away as the run was long.
    pub fn hindrance(&self) -> Option<Span> {
        let (first, last) = (self.targets.first()?.at, self.targets.last()?.at);
        let until_healed = Span::until(first, self.healed);
        let with_backoff = |span: Span| Span::new(span.from, span.to.plus(span.length()));
        match self.fault {
            Fault::HangInShutdown => Some(until_healed),
            Fault::StaleReads => Some(with_backoff(until_healed)),
            Fault::CloudCall { effect, .. } | Fault::ApiRequest { effect, .. } => {
                Some(match effect {
                    Disturbance::HoldRequest | Disturbance::HoldReply => until_healed,
                    Disturbance::Delay(delay) if self.is_on_a_watch() => {
                        Span::new(first, until_healed.to.plus(*delay))
                    }
                    Disturbance::Delay(delay) => Span::new(first, last.plus(*delay)),
                    Disturbance::Refuse { .. } | Disturbance::LoseReply => {
                        with_backoff(Span::new(first, last))
                    }
                })
            }
            _ => None,
        }
    }

    /// While the controller's cache may have been out of date.
    pub fn staleness(&self) -> Option<Span> {
        self.hindrance().filter(|_| self.is_on_a_watch())
    }

    fn is_on_a_watch(&self) -> bool {
        matches!(self.fault, Fault::ApiRequest { verb: Verb::Watch | Verb::List, .. })
    }
}

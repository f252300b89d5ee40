//! What each injected fault struck, and for how long that held the controller up.

use std::collections::BTreeMap;

use jiff::Timestamp;
use plumbline_history::*;

use super::{Case, Life, Seen};
use crate::time::*;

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

impl Case<'_> {
    /// The window in which the controller may have read the state that it acted on at that time.
    pub fn as_read_at(&self, at: Timestamp) -> Span {
        let window = Span::around(at);
        let stale = self.strikes.iter().filter_map(Strikes::staleness);
        let stale = stale.filter(|stale| stale.from <= at && window.from <= stale.to);
        Span::new(
            stale.fold(window.from, |from, stale| from.min(stale.from.minus(SKEW))),
            window.to,
        )
    }

    /// Whether the controller may not have heard of, or may have forgotten, a launch.
    pub fn may_have_missed_a_launch(&self, window: Span) -> bool {
        let loses_replies = |fault: &Fault| {
            matches!(fault, Fault::CloudCall { effect: Disturbance::LoseReply, .. })
        };
        let mut lost =
            self.strikes.iter().filter(|it| loses_replies(it.fault)).flat_map(|it| &it.targets);
        self.clock.stop_during(window).is_some() || lost.any(|strike| window.contains(strike.at))
    }

    /// EC2 said that it did not know the instance while the instance lived.
    pub fn denial_of(&self, life: &Life) -> Option<Moment> {
        let stale = self.strikes.iter().filter(|strikes| *strikes.fault == Fault::StaleReads);
        let mut targets = stale.flat_map(|strikes| &strikes.targets);
        let struck = targets.find(|target| target.value == life.instance_name());
        let ended = life.when(Milestone::InstanceTerminated).unwrap_or(Timestamp::MAX);
        let is_denial = |code: &str| code.ends_with("NotFound");
        let denied =
            life.calls.iter().find(|call| call.at < ended && refusal(call).is_some_and(is_denial));
        struck.map(Seen::moment).or(denied.map(Seen::moment))
    }
}

/// The error code, if the call was refused.
pub fn refusal(call: &CloudCall) -> Option<&str> {
    match &call.outcome {
        CallOutcome::Refused { code } => Some(code),
        _ => None,
    }
}

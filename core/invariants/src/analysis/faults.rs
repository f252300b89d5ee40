//! What each injected fault hit, and for how long that held the controller up.

use std::collections::BTreeMap;

use jiff::Timestamp;
use plumbline_history::*;

use super::{IndexedHistory, NodeTimeline, Seen};
use crate::time::*;

pub struct InjectedFault<'h> {
    pub fault: &'h Fault,
    pub targets: Vec<Seen<'h, String>>,
    pub healed: Option<Timestamp>,
}

impl<'h> InjectedFault<'h> {
    pub fn of(events: &[Seen<'h, FaultEvent>]) -> Vec<Self> {
        let mut faults = BTreeMap::new();
        for event in events {
            if let FaultEvent::Injected { id, injection } = event.value {
                faults.insert(
                    id,
                    Self { fault: &injection.fault, targets: Vec::new(), healed: None },
                );
            } else if let FaultEvent::Struck { id, target } = event.value
                && let Some(faults) = faults.get_mut(id)
            {
                faults.targets.push(Seen::new(event.moment(), target));
            } else if let FaultEvent::Healed { id } = event.value
                && let Some(faults) = faults.get_mut(id)
            {
                faults.healed.get_or_insert(event.at);
            }
        }
        faults.into_values().collect()
    }

    pub fn hit(&self, name: &str) -> bool {
        self.targets.iter().any(|target| target.value == name)
    }

    /// From the first hit to the end of the last. Back-off doubles, so after a run of failures
    /// the next try can be as far away as the run was long.
    pub fn blocking(&self) -> Option<Span> {
        self.blocking_by(|_| true)
    }

    /// As [`Self::blocking`], by some of its hits.
    pub fn blocking_by(&self, counts: impl Fn(&Seen<String>) -> bool) -> Option<Span> {
        let mut hits = self.targets.iter().filter(|hit| counts(hit)).map(|hit| hit.at);
        let first = hits.next()?;
        let last = hits.next_back().unwrap_or(first);
        let until_healed = Span::until(first, self.healed);
        let with_backoff = |span: Span| Span::new(span.from, span.to.plus(span.length()));
        match self.fault {
            Fault::HangInShutdown => Some(until_healed),
            Fault::StaleReads => Some(with_backoff(until_healed)),
            Fault::CloudCall { effect, .. } | Fault::ApiRequest { effect, .. } => {
                Some(match effect {
                    FaultEffect::HoldRequest | FaultEffect::HoldReply => until_healed,
                    FaultEffect::Delay(delay) if self.is_on_a_watch() => {
                        Span::new(first, until_healed.to.plus(*delay))
                    }
                    FaultEffect::Delay(delay) => Span::new(first, last.plus(*delay)),
                    FaultEffect::Refuse { .. } | FaultEffect::LoseReply => {
                        with_backoff(Span::new(first, last))
                    }
                })
            }
            _ => None,
        }
    }

    /// While it was in effect, unless it concerns only the instances or messages that it hit.
    pub fn effects(&self) -> impl Iterator<Item = Span> {
        self.targets.iter().filter_map(|hit| match self.fault {
            Fault::Boot(_) | Fault::StaleReads | Fault::HangInShutdown | Fault::Redelivery => None,
            Fault::CloudCall { effect, .. } | Fault::ApiRequest { effect, .. } => {
                Some(match effect {
                    FaultEffect::Delay(delay) => Span::new(hit.at, hit.at.plus(*delay)),
                    FaultEffect::HoldRequest | FaultEffect::HoldReply => {
                        Span::until(hit.at, self.healed)
                    }
                    FaultEffect::Refuse { .. } | FaultEffect::LoseReply => Span::instant(hit.at),
                })
            }
            _ => Some(Span::instant(hit.at)),
        })
    }

    /// While the controller's cache may have been out of date.
    pub fn staleness(&self) -> Option<Span> {
        self.blocking().filter(|_| self.is_on_a_watch())
    }

    fn is_on_a_watch(&self) -> bool {
        matches!(self.fault, Fault::ApiRequest { verb: Verb::Watch | Verb::List, .. })
    }
}

impl IndexedHistory<'_> {
    /// The window in which the controller may have read the state that it acted on at that time.
    pub fn as_read_at(&self, at: Timestamp) -> Span {
        let window = Span::around(at);
        let stale = self.faults.iter().filter_map(InjectedFault::staleness);
        let stale = stale.filter(|stale| stale.from <= at && window.from <= stale.to);
        Span::new(
            stale.fold(window.from, |from, stale| from.min(stale.from.minus(SKEW))),
            window.to,
        )
    }

    /// Whether the controller may not have heard of, or may have forgotten, a launch.
    pub fn may_have_missed_a_launch(&self, window: Span) -> bool {
        let loses_replies = |fault: &Fault| {
            matches!(fault, Fault::CloudCall { effect: FaultEffect::LoseReply, .. })
        };
        let mut lost =
            self.faults.iter().filter(|it| loses_replies(it.fault)).flat_map(|it| &it.targets);
        self.clock.stop_during(window).is_some() || lost.any(|hit| window.contains(hit.at))
    }

    /// EC2 said that it did not know the instance while the instance lived.
    pub fn not_found_error(&self, timeline: &NodeTimeline) -> Option<Moment> {
        let stale = self.faults.iter().filter(|faults| *faults.fault == Fault::StaleReads);
        let mut targets = stale.flat_map(|faults| &faults.targets);
        let hit = targets.find(|target| target.value == timeline.instance_name());
        let ended = timeline.when(Milestone::InstanceTerminated).unwrap_or(Timestamp::MAX);
        let is_not_found = |code: &str| code.ends_with("NotFound");
        let denied = timeline
            .calls
            .iter()
            .find(|call| call.at < ended && refusal(call).is_some_and(is_not_found));
        hit.map(Seen::moment).or(denied.map(Seen::moment))
    }
}

/// The error code, if the call was refused.
pub fn refusal(call: &CloudCall) -> Option<&str> {
    match &call.outcome {
        CallOutcome::Refused { code } => Some(code),
        _ => None,
    }
}

//! When the controller could act, when the recording can be trusted, and so when a deadline is missed.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;

use super::{RecordsByKind, Seen, Work, faults::InjectedFault};
use crate::{time::*, timers::*};

/// Something that must happen in time.
pub struct Deadline<'a> {
    pub work: Work<'a>,
    pub from: Timestamp,
    pub within: SignedDuration,
    pub done: Option<Timestamp>,
    /// The last time at which it is known to have been undone, if it never was done.
    pub seen_until: Timestamp,
    /// Legitimate waits. The allowance starts afresh after each.
    pub waits: &'a [&'a Spans],
    pub sources: &'a [Source],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Met,
    NotYetDue,
    /// Late, but for the tolerance or for the time in which the controller could not act.
    Excused,
    /// Overdue only if the time in gaps and stalls counts.
    Uncertain,
    Overdue,
}

pub struct Clock {
    /// The controller was down or a fault held it up, with its back-off afterwards.
    pub blocked: Spans,
    pub(super) down: Spans,
    /// By zone.
    pub(super) zonal_shifts: Vec<(String, Span)>,
    /// Times that say little about the controller's speed: a fault was in effect, a replica was
    /// being restarted, or the recording has a gap or a stall. Unlike `blocked`, it has no margins.
    pub disturbed: Spans,
    /// A replica ended, and what it held in memory was lost.
    pub stops: Vec<Moment>,
    stalls: Spans,
    gaps: BTreeMap<Source, Spans>,
}

impl Clock {
    pub fn new(records: &RecordsByKind, faults: &[InjectedFault]) -> Self {
        let faulted = faults.iter().filter_map(InjectedFault::blocking);
        let down = Spans::from_iter(downtime(&records.controller));
        let (mut stalls, mut gaps) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for outage in &records.outages {
            match *outage.value {
                Event::Stall(length) => stalls.push(Span::new(outage.at.minus(length), outage.at)),
                Event::Gap { source, since } => {
                    gaps.entry(source).or_default().push(Span::new(since, outage.at));
                }
                _ => {}
            }
        }
        let stopped = |event: &&Seen<ControllerEvent>| {
            matches!(event.value, ControllerEvent::Stopped { .. } | ControllerEvent::Crashed { .. })
        };
        let unrecorded = gaps.values().flatten().chain(&stalls).copied();
        let effects = faults.iter().flat_map(InjectedFault::effects);
        Self {
            disturbed: unrecorded.chain(effects).chain(restarts(&records.controller)).collect(),
            blocked: faulted.chain(down.iter()).collect(),
            down,
            zonal_shifts: zonal_shifts(&records.script),
            stops: records.controller.iter().filter(stopped).map(Seen::moment).collect(),
            stalls: stalls.into_iter().collect(),
            gaps: gaps.into_iter().map(|(source, gaps)| (source, Spans::from_iter(gaps))).collect(),
        }
    }

    pub fn stop_during(&self, window: Span) -> Option<Moment> {
        self.stops.iter().copied().find(|stop| window.contains(stop.at))
    }

    /// Whether something may have been missed, or seen late, in `window`.
    pub fn is_uncertain(&self, window: Span, sources: &[Source]) -> bool {
        self.outages(sources).any(|outages| outages.touch(window))
    }

    /// Whether a change of one of these sources may be missing from `window`.
    pub fn has_gap(&self, window: Span, sources: &[Source]) -> bool {
        sources.iter().filter_map(|source| self.gaps.get(source)).any(|gaps| gaps.touch(window))
    }

    pub(super) fn timing(
        &self,
        deadline: &Deadline,
        slack: SignedDuration,
        suspended: &Spans,
    ) -> Timing {
        let undone_until = deadline.done.unwrap_or(deadline.seen_until);
        let within = deadline.within.saturating_add(slack);
        let mut timing = if deadline.done.is_some() { Timing::Met } else { Timing::NotYetDue };
        let mut from = deadline.from;
        while from.plus(within) < undone_until {
            let next_wait = |window| {
                let waits = deadline.waits.iter().copied().chain([suspended]);
                waits.filter_map(|waits| waits.interrupt(window)).min()
            };
            if let Some(end) = next_wait(Span::new(from, from.plus(within))) {
                from = end;
                continue;
            }
            timing = Timing::Uncertain;
            let due = self.clear_time_after(from, within, deadline.sources);
            match next_wait(Span::new(from, due)) {
                Some(end) => from = end,
                None if due < undone_until => return Timing::Overdue,
                None => break,
            }
        }
        timing
    }

    /// When `length` has passed, not counting gaps and stalls.
    fn clear_time_after(
        &self,
        from: Timestamp,
        length: SignedDuration,
        sources: &[Source],
    ) -> Timestamp {
        let later = self.outages(sources).flat_map(|spans| spans.within(Span::until(from, None)));
        Spans::from_iter(later).iter().fold(from.plus(length), |due, outage| {
            if outage.from < due { due.plus(outage.length()) } else { due }
        })
    }

    fn outages(&self, sources: &[Source]) -> impl Iterator<Item = &Spans> {
        sources.iter().filter_map(|source| self.gaps.get(source)).chain([&self.stalls])
    }
}

/// From the end of any replica to the next start of one.
fn restarts(events: &[Seen<ControllerEvent>]) -> Vec<Span> {
    let (mut spans, mut next_start) = (Vec::new(), None);
    for event in events.iter().rev() {
        match event.value {
            ControllerEvent::Started { .. } => next_start = Some(event.at),
            ControllerEvent::Usage { .. } => {}
            _ => spans.push(Span::until(event.at, next_start)),
        }
    }
    spans
}

/// While no replica ran, and while one took over.
fn downtime(events: &[Seen<ControllerEvent>]) -> Vec<Span> {
    let mut running = BTreeSet::new();
    let mut down_since = None;
    let mut spans = Vec::new();
    for event in events {
        match event.value {
            ControllerEvent::Started { replica, .. } => {
                running.insert(replica);
                spans
                    .extend(down_since.take().map(|from| Span::new(from, event.at.plus(TAKEOVER))));
            }
            ControllerEvent::Stopped { replica } | ControllerEvent::Crashed { replica, .. } => {
                running.remove(replica);
                spans.push(Span::new(event.at, event.at.plus(TAKEOVER)));
                if running.is_empty() {
                    down_since.get_or_insert(event.at);
                }
            }
            ControllerEvent::Usage { .. } => {}
        }
    }
    spans.extend(down_since.map(|from| Span::until(from, None)));
    spans
}

/// The provider terminates nothing in a zone that traffic is shifted away from.
fn zonal_shifts(script: &[Seen<Script>]) -> Vec<(String, Span)> {
    let mut shifts = Vec::<(String, Span)>::new();
    for step in script {
        let Script::Act(Action::ShiftAwayFrom(zone)) = step.value else { continue };
        if let Some((_, shift)) = shifts.last_mut().filter(|(_, it)| it.end().is_none()) {
            shift.to = step.at.plus(ZONAL_SHIFT_POLL).plus(step.at.duration_since(shift.from));
        }
        shifts.extend(zone.clone().map(|zone| (zone, Span::until(step.at, None))));
    }
    shifts
}

//! A history, analysed once for both the invariants and the reports.

mod availability;
mod cause;
mod clock;
mod commands;
mod exact;
mod faults;
mod messages;
mod object;
mod order;
mod orphans;
mod pending;
mod pod;
mod pod_count;
mod records;
mod suspension;
mod timeline;
mod timelines;

use std::{cell::OnceCell, cmp::Reverse, collections::BTreeMap};

pub use availability::{Availability, AvailabilityPeriod};
pub use cause::{Cause, is_actionable};
pub use clock::{Clock, Deadline, Timing};
pub use commands::Disruption;
pub use faults::InjectedFault;
use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
pub(crate) use messages::{Message, may_be_lost};
pub use object::{ObjectHistories, ObjectHistory, Seen};
pub use order::{Order, sent};
pub use orphans::{Orphan, orphans};
pub use pending::{PendingPod, belongs_to_its_node};
use plumbline_history::*;
pub use pod::{BoundPod, do_not_disrupt_until, is_drainable};
pub use pod_count::PodCount;
pub use records::RecordsByKind;
pub use suspension::Work;
pub use timeline::{NodeTimeline, deadline_of, is_complete, is_manifest, names_no_node};

pub use crate::time::{Span, Spans};
use crate::{
    advice::Advice,
    time::{SKEW, Shift},
    timers::OFFERING_BLOCK,
};

const NEWEST: Version = Version::new(u16::MAX, 0, 0);

pub struct IndexedHistory<'h> {
    pub header: &'h Header,
    pub limits: Limits,
    pub records: &'h [Record],
    pub all: RecordsByKind<'h>,
    /// In the order of first mention.
    pub timelines: Vec<NodeTimeline<'h>>,
    pub commands: Vec<Disruption>,
    pub faults: Vec<InjectedFault<'h>>,
    /// In the order of sending.
    pub(crate) messages: Vec<Message<'h>>,
    pub clock: Clock,
    /// The time of the last record.
    pub end: Timestamp,
    /// The time of the last log line, which a dump may come long after.
    pub log_end: Timestamp,
    /// While each claim had no instance, with the index of its timeline. The last to end is first.
    pub launches: Vec<(Span, usize)>,
    /// While some claim had no instance, so that Karpenter disrupted nothing.
    pub unsynced: Spans,
    by_instance: HashMap<InstanceId, usize>,
    advice: OnceCell<Advice>,
    availability: OnceCell<BTreeMap<String, Vec<AvailabilityPeriod>>>,
    fleets: Vec<Seen<'h, CloudCall>>,
    releases: Vec<(Timestamp, Version)>,
}

impl<'h> IndexedHistory<'h> {
    pub fn of(history: &'h History) -> Self {
        let (History { header, records }, all) = (history, RecordsByKind::of(history));
        let mut timelines = timelines::Timelines::of(header, &all);
        let commands = commands::reconstruct(&all.lines, &mut timelines);
        let faults = InjectedFault::of(&all.faults);
        let launch =
            |(index, it): (_, &NodeTimeline)| Some((it.unlaunched().iter().next()?, index));
        let mut launches = Vec::from_iter(timelines.all.iter().enumerate().filter_map(launch));
        launches.sort_by_key(|(launch, _)| Reverse(launch.to));
        let is_fleet = |call: &Seen<CloudCall>| call.action == "CreateFleet" && !call.dry_run;
        let release = |event: &Seen<ControllerEvent>| match event.value {
            ControllerEvent::Started { version, .. } => Some((event.at, (*version)?)),
            _ => None,
        };
        let last_line = records.iter().rfind(|it| matches!(it.event, Event::Log(_)));
        let mut indexed = Self {
            messages: Message::of(&all.queue),
            clock: Clock::new(&all, &faults),
            end: records.last().map_or(Timestamp::MIN, |record| record.at),
            log_end: last_line.map_or(Timestamp::MIN, |record| record.at),
            unsynced: launches.iter().map(|(launch, _)| *launch).collect(),
            fleets: all.calls.iter().copied().filter(is_fleet).collect(),
            releases: all.controller.iter().filter_map(release).collect(),
            limits: header.limits,
            advice: OnceCell::new(),
            availability: OnceCell::new(),
            by_instance: timelines.by_instance,
            timelines: timelines.all,
            header,
            records,
            all,
            commands,
            faults,
            launches,
        };
        for index in 0..indexed.timelines.len() {
            indexed.timelines[index].cause = cause::of(&indexed, &indexed.timelines[index], SKEW);
        }
        indexed
    }

    pub(crate) fn advice(&self) -> &Advice {
        self.advice.get_or_init(|| Advice::of(self))
    }

    pub fn covers(&self, sources: &[Source]) -> bool {
        sources.iter().all(|source| self.header.coverage.contains(source))
    }

    /// Whether claims were watched, as opposed to read from logs and dumps.
    pub fn is_live(&self) -> bool {
        self.covers(&[Source::Claims])
    }

    /// Whether Plumbline only looked on, at a cluster that was running before and that others use.
    pub fn is_watch(&self) -> bool {
        self.header.watch
    }

    /// The time of the first record.
    pub fn start(&self) -> Timestamp {
        self.records.first().map_or(Timestamp::MIN, |record| record.at)
    }

    /// Every timeline if these sources were followed, and else none.
    pub fn timelines_with(&self, sources: &[Source]) -> std::slice::Iter<'_, NodeTimeline<'h>> {
        if self.covers(sources) { self.timelines.iter() } else { [].iter() }
    }

    pub fn timeline_of(&self, instance: &InstanceId) -> Option<&NodeTimeline<'h>> {
        self.by_instance.get(instance).map(|&index| &self.timelines[index])
    }

    pub fn first_act(&self, action: &Action) -> Option<Moment> {
        let mut steps = self.all.script.iter();
        steps.find(|step| matches!(step.value, Script::Act(it) if it == action)).map(Seen::moment)
    }

    pub fn ending(&self) -> Option<&'h Ending> {
        self.all.script.iter().rev().find_map(|step| match step.value {
            Script::End(ending) => Some(ending),
            _ => None,
        })
    }

    /// The release that ran at that time, which changes with an upgrade.
    pub fn release(&self, at: Timestamp) -> Option<Version> {
        let Autoscaler::Karpenter { version } = self.header.autoscaler else {
            return Some(NEWEST);
        };
        self.releases.iter().rfind(|(start, _)| *start <= at).map(|&(_, it)| it).or(version)
    }

    /// Whether the release at that time is known to be v1.`minor` or newer.
    pub fn runs_at_least(&self, minor: u16, at: Timestamp) -> bool {
        self.release(at).is_some_and(|release| release >= Version::new(1, minor, 0))
    }

    /// Whether a gate that is off by default was on, if it is known how the controller was started.
    pub fn feature_gate(&self, name: &str) -> Option<bool> {
        Some(self.header.controller.as_ref()?.feature_gates.get(name) == Some(&true))
    }

    /// While the controller may have ruled out offerings that the cloud has.
    pub fn blocked_offerings(&self) -> Spans {
        let refused = self.fleets.iter().filter(|call| faults::refusal(call).is_some());
        let lacking = self.faults.iter().filter(|it| matches!(it.fault, Fault::NoCapacity { .. }));
        // A launch can also fail before EC2 is asked, which only the calls can tell.
        let failed = self.all.lines.iter().filter(|_| !self.covers(&[Source::CloudCalls]));
        let failed = failed.filter(|it| it.fact == Some(Fact::LaunchFailed));
        let notices = self.timelines.iter().flat_map(|it| &it.notices);
        let warned = notices.filter(|it| matches!(it.value, Notice::SpotWarning(_)));
        let starts = (refused.map(|it| it.at))
            .chain(lacking.flat_map(|it| &it.targets).map(|it| it.at))
            .chain(failed.map(|it| it.at))
            .chain(warned.map(|it| it.at));
        let shifts = self.clock.zonal_shifts.iter().map(|(_, span)| *span);
        starts.map(|at| Span::new(at, at.plus(OFFERING_BLOCK))).chain(shifts).collect()
    }

    /// How late a change of an instance can be recorded. A cloud that records the calls to it
    /// records their effects at once, and any other is polled.
    pub fn cloud_lag(&self) -> SignedDuration {
        if self.covers(&[Source::CloudCalls]) { SignedDuration::ZERO } else { self.limits.reaction }
    }

    /// Until when the claim's last state is known to have lasted.
    pub fn seen_until(&self, timeline: &NodeTimeline) -> Timestamp {
        if self.is_live() {
            return self.end;
        }
        timeline.claim.last().map_or(Timestamp::MIN, |claim| claim.at)
    }

    /// The timing of something that `sources` would show until the end. See [`Deadline`].
    pub fn timing(
        &self,
        work: Work,
        from: Timestamp,
        within: SignedDuration,
        done: Option<Timestamp>,
        waits: &[&Spans],
        sources: &[Source],
    ) -> Timing {
        self.timing_of(&Deadline { work, from, within, done, seen_until: self.end, waits, sources })
    }

    pub fn timing_of(&self, deadline: &Deadline) -> Timing {
        let plain = self.clock.timing(deadline, SignedDuration::ZERO, &Spans::default());
        if matches!(plain, Timing::Met | Timing::NotYetDue) {
            return plain;
        }
        let slack = if self.is_live() { SKEW } else { SignedDuration::ZERO };
        match self.clock.timing(deadline, slack, &self.suspensions(deadline.work)) {
            Timing::Met => Timing::Excused,
            // What may not be read could be a reason to wait.
            Timing::Overdue
                if self.is_watch()
                    && !deadline.waits.is_empty()
                    && !self.covers(&[Source::PodBudgets, Source::KubeEvents]) =>
            {
                Timing::Uncertain
            }
            Timing::NotYetDue if self.ending() == Some(&Ending::Completed) => Timing::Excused,
            lenient => lenient,
        }
    }

    /// The timing of something that a claim's own states show to be done.
    pub fn claim_timing(
        &self,
        timeline: &NodeTimeline,
        from: Timestamp,
        within: SignedDuration,
        done: Option<Timestamp>,
    ) -> Timing {
        let (seen_until, sources) = (self.seen_until(timeline), &[Source::Claims]);
        let work = Work::Joining(timeline);
        self.timing_of(&Deadline { work, from, within, done, seen_until, waits: &[], sources })
    }

    pub fn pool_of(&self, timeline: &NodeTimeline) -> Option<&ObjectHistory<'h, Pool>> {
        self.all.pools.named_at(timeline.pool()?, timeline.claim.first()?.at)
    }

    pub fn fleets_during(&self, window: Span) -> &[Seen<'h, CloudCall>] {
        let later = &self.fleets[self.fleets.partition_point(|call| call.at < window.from)..];
        &later[..later.partition_point(|call| call.at <= window.to)]
    }
}

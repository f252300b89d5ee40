//! A history folded into the shape in which invariants ask about it.

mod cause;
mod chains;
mod clock;
mod commands;
mod faults;
mod life;
mod lives;
mod orphans;
mod pods;
mod prefetch;
mod sorted;
mod tenant;
mod track;

use std::{cell::OnceCell, cmp::Reverse};

pub use cause::{Cause, is_actionable};
pub use clock::{Clock, Duty, Timing};
pub use commands::Disruption;
use faults::Strikes;
use jiff::{SignedDuration, Timestamp};
pub use life::{Life, deadline_of, is_nameless, is_whole};
pub use orphans::{Orphan, orphans};
use plumbline_history::*;
pub use sorted::Sorted;
pub use tenant::{Tenant, is_drainable, opted_out_until};
use track::ByName;
pub use track::{Seen, Track, Tracks};

use crate::time::*;

const NEWEST: Version = Version::new(u16::MAX, 0, 0);

pub struct Case<'h> {
    pub history: &'h History,
    pub sorted: &'h Sorted<'h>,
    pub lives: Vec<Life<'h>>,
    pub commands: Vec<Disruption>,
    pub strikes: Vec<Strikes<'h>>,
    pub clock: Clock,
    /// The time of the last record.
    pub end: Timestamp,
    /// The time of the last log line, which a dump may come long after.
    pub log_end: Timestamp,
    names: lives::Names<'h>,
    launches: OnceCell<Vec<(Span, usize)>>,
    unsynced: OnceCell<Spans>,
    fleets: Vec<Seen<'h, CloudCall>>,
    releases: Vec<(Timestamp, Version)>,
}

impl<'h> Case<'h> {
    pub fn of(history: &'h History, sorted: &'h Sorted<'h>) -> Self {
        let mut lives = lives::Lives::gather(sorted);
        let commands = commands::reconstruct(&sorted.lines, &mut lives);
        let strikes = Strikes::of(&sorted.faults);
        let is_fleet = |call: &Seen<CloudCall>| call.action == "CreateFleet" && !call.dry_run;
        let release = |event: &Seen<ControllerEvent>| match event.value {
            ControllerEvent::Started { version, .. } => Some((event.at, (*version)?)),
            _ => None,
        };
        let last_line = history.records.iter().rfind(|it| matches!(it.event, Event::Log(_)));
        Self {
            launches: OnceCell::new(),
            unsynced: OnceCell::new(),
            names: lives.names,
            history,
            clock: Clock::new(&history.header, sorted, &strikes),
            end: history.records.last().map_or(Timestamp::MIN, |record| record.at),
            log_end: last_line.map_or(Timestamp::MIN, |record| record.at),
            fleets: sorted.calls.iter().copied().filter(is_fleet).collect(),
            releases: sorted.controller.iter().filter_map(release).collect(),
            lives: lives.all,
            sorted,
            commands,
            strikes,
        }
    }

    /// While each life's claim had no instance, with the life's index. The last to end comes first.
    pub fn launches(&self) -> &[(Span, usize)] {
        self.launches.get_or_init(|| {
            let launch = |life: &Life| Some((life.unlaunched().iter().next()?, life.index));
            let mut launches = Vec::from_iter(self.lives.iter().filter_map(launch));
            launches.sort_by_key(|(launch, _)| Reverse(launch.to));
            launches
        })
    }

    /// While some claim had no instance, so that Karpenter disrupted nothing.
    pub fn unsynced(&self) -> &Spans {
        self.unsynced.get_or_init(|| self.launches().iter().map(|(launch, _)| *launch).collect())
    }

    /// Why the life was deleted, if it was and a reason shows.
    pub fn cause_of(&self, life: &Life) -> Option<(Cause, Moment)> {
        *life.cause.get_or_init(|| cause::of(self, life))
    }

    pub fn limits(&self) -> Limits {
        self.history.header.limits
    }

    pub fn covers(&self, sources: &[Source]) -> bool {
        sources.iter().all(|source| self.history.header.coverage.contains(source))
    }

    /// Whether claims were watched, as opposed to read from logs and dumps.
    pub fn is_live(&self) -> bool {
        self.covers(&[Source::Claims])
    }

    /// Every life if these sources were followed, and else none.
    pub fn lives_if_covered(&self, sources: &[Source]) -> std::slice::Iter<'_, Life<'h>> {
        if self.covers(sources) { self.lives.iter() } else { [].iter() }
    }

    pub fn life_of(&self, instance: &InstanceId) -> Option<&Life<'h>> {
        self.names.find_instance(instance).map(|index| &self.lives[index])
    }

    /// Unpacks them anew. A check that reads every life's is handed them instead.
    pub fn pods_of(&self, life: &Life) -> Vec<Tenant<'h>> {
        let Some(node) = life.cycle.node.as_deref() else { return Vec::new() };
        self.sorted
            .pods
            .bound_to(node, |at| self.names.find(None, Some(node), at) == Some(life.index))
    }

    pub fn first_act(&self, action: &Action) -> Option<Moment> {
        let mut steps = self.sorted.script.iter();
        steps.find(|step| matches!(step.value, Script::Act(it) if it == action)).map(Seen::moment)
    }

    pub fn ending(&self) -> Option<&'h Ending> {
        self.sorted.script.iter().rev().find_map(|step| match step.value {
            Script::End(ending) => Some(ending),
            _ => None,
        })
    }

    /// The release that ran at that time, which changes with an upgrade.
    pub fn release(&self, at: Timestamp) -> Option<Version> {
        let Autoscaler::Karpenter { version } = self.history.header.autoscaler else {
            return Some(NEWEST);
        };
        self.releases.iter().rfind(|(start, _)| *start <= at).map(|&(_, it)| it).or(version)
    }

    /// Whether the release at that time is known to be v1.`minor` or newer.
    pub fn runs_at_least(&self, minor: u16, at: Timestamp) -> bool {
        self.release(at).is_some_and(|release| release >= Version::new(1, minor, 0))
    }

    /// How late a change of an instance can be recorded. A cloud that records the calls to it
    /// records their effects at once, and any other is polled.
    pub fn cloud_lag(&self) -> SignedDuration {
        if self.covers(&[Source::CloudCalls]) {
            SignedDuration::ZERO
        } else {
            self.limits().reaction
        }
    }

    /// Until when the claim's last state is known to have lasted.
    pub fn seen_until(&self, life: &Life) -> Timestamp {
        if self.is_live() {
            return self.end;
        }
        life.claim.last().map_or(Timestamp::MIN, |claim| claim.at)
    }

    /// The timing of something that a claim's own states show to be done.
    pub fn claim_timing(
        &self,
        life: &Life,
        from: Timestamp,
        within: SignedDuration,
        done: Option<Timestamp>,
    ) -> Timing {
        let seen_until = self.seen_until(life);
        self.clock.timing(&Duty {
            from,
            within,
            done,
            seen_until,
            waits: &[],
            sources: &[Source::Claims],
        })
    }

    pub fn pool_of(&self, life: &Life) -> Option<&Track<'h, Pool>> {
        self.sorted.pools.holder(life.pool()?, life.claim.first()?.at)
    }

    pub fn fleets_during(&self, window: Span) -> &[Seen<'h, CloudCall>] {
        let later = &self.fleets[self.fleets.partition_point(|call| call.at < window.from)..];
        &later[..later.partition_point(|call| call.at <= window.to)]
    }
}

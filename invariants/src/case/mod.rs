//! A history folded into the shape in which invariants ask about it.

mod cause;
mod clock;
mod commands;
mod faults;
mod life;
mod lives;
mod orphans;
mod sorted;
mod tenant;
mod track;

use std::cmp::Reverse;

use foldhash::HashMap;

pub use cause::{Cause, is_actionable};
pub use clock::{Clock, Duty, Timing};
pub use commands::Disruption;
use faults::Strikes;
use jiff::{SignedDuration, Timestamp};
pub use life::{Life, deadline_of, is_nameless, is_whole};
pub use orphans::{Orphan, orphans};
use plumbline_history::*;
use sorted::Sorted;
pub use tenant::{Tenant, is_drainable, opted_out_until};
pub use track::{Seen, Track, Tracks};

use crate::time::*;

const NEWEST: Version = Version::new(u16::MAX, 0, 0);

pub struct Case<'h> {
    pub history: &'h History,
    pub sorted: Sorted<'h>,
    pub lives: Vec<Life<'h>>,
    pub commands: Vec<Disruption>,
    pub strikes: Vec<Strikes<'h>>,
    pub clock: Clock,
    /// The time of the last record.
    pub end: Timestamp,
    /// While each life's claim had no instance, with the life's index. The last to end comes first.
    pub launches: Vec<(Span, usize)>,
    /// While some claim had no instance, so that Karpenter disrupted nothing.
    pub unsynced: Spans,
    /// The time of the last log line, which a dump may come long after.
    pub log_end: Timestamp,
    by_instance: HashMap<String, usize>,
    fleets: Vec<Seen<'h, CloudCall>>,
    releases: Vec<(Timestamp, Version)>,
}

impl<'h> Case<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut sorted = Sorted::of(history);
        let mut lives = lives::Lives::gather(history, &mut sorted);
        let commands = commands::reconstruct(&sorted.lines, &mut lives);
        let strikes = Strikes::of(&sorted.faults);
        let is_fleet = |call: &Seen<CloudCall>| call.action == "CreateFleet" && !call.dry_run;
        let release = |event: &Seen<ControllerEvent>| match event.value {
            ControllerEvent::Started { version, .. } => Some((event.at, (*version)?)),
            _ => None,
        };
        let last_line = history.records.iter().rfind(|it| matches!(it.event, Event::Log(_)));
        let mut case = Self {
            launches: Vec::new(),
            unsynced: Spans::default(),
            by_instance: lives.by_instance,
            history,
            clock: Clock::new(&history.header, &sorted, &strikes),
            end: history.records.last().map_or(Timestamp::MIN, |record| record.at),
            log_end: last_line.map_or(Timestamp::MIN, |record| record.at),
            fleets: sorted.calls.iter().copied().filter(is_fleet).collect(),
            releases: sorted.controller.iter().filter_map(release).collect(),
            lives: lives.all,
            sorted,
            commands,
            strikes,
        };
        case.survey_lives();
        case
    }

    /// Finds launches and causes in one walk, so a cause must not read `launches` or `unsynced`.
    fn survey_lives(&mut self) {
        for index in 0..self.lives.len() {
            let life = &self.lives[index];
            self.launches.extend(life.unlaunched().iter().next().map(|launch| (launch, index)));
            self.lives[index].cause = cause::of(self, life);
        }
        self.launches.sort_by_key(|(launch, _)| Reverse(launch.to));
        self.unsynced = self.launches.iter().map(|(launch, _)| *launch).collect();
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
        self.by_instance.get(&instance.0).map(|&index| &self.lives[index])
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

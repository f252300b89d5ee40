//! What shows that a trouble is over. Each answer is the time by which it was.
//!
//! Evidence is often a few excerpts, so the log counts only where it runs on without a break.

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;
use plumbline_invariants::analysis::{IndexedHistory, NodeTimeline, ObjectHistories, Seen};

use crate::symptom::{Origin, Symptom, pool_of_claim};

/// Karpenter retries what failed at least every 1,000 s, and repeats an event every 15 minutes.
pub const RETRIED_WITHIN: SignedDuration = SignedDuration::from_mins(20);
/// Lines that are further apart are taken for two excerpts.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_hours(6);
/// The errors of a scheduling pass come just before its claims, and passes are 10 s apart.
const NEXT_PASS: [SignedDuration; 2] =
    [SignedDuration::from_secs(2), SignedDuration::from_secs(30)];

pub struct Recovery<'a, 'h> {
    history: &'a IndexedHistory<'h>,
    /// The times of the log's lines.
    lines: Vec<Timestamp>,
    /// The times at which the log begins again, after a gap or as another release.
    breaks: Vec<Timestamp>,
    /// When each pod was last nominated or scheduled, by the events.
    placed: HashMap<&'h str, Timestamp>,
    timelines: HashMap<&'a str, &'a NodeTimeline<'h>>,
}

impl<'a, 'h> Recovery<'a, 'h> {
    pub fn of(history: &'a IndexedHistory<'h>) -> Self {
        let (mut lines, mut breaks) = (Vec::<Timestamp>::new(), Vec::new());
        for Record { at, event } in history.records {
            match event {
                Event::Log(_) => {
                    let silence = lines.last().map(|last| at.duration_since(*last));
                    if !history.is_live() && silence > Some(LONGEST_SILENCE) {
                        breaks.push(*at);
                    }
                    lines.push(*at);
                }
                Event::Gap { source: Source::Log, .. } => breaks.push(*at),
                Event::Controller(ControllerEvent::Started { .. }) if !history.is_live() => {
                    breaks.push(*at);
                }
                _ => {}
            }
        }
        let placed = (history.all.events.iter())
            .filter(|event| ["Nominated", "Scheduled"].contains(&event.reason.as_str()))
            .map(|event| (event.value.object.as_str(), event.at));
        let timelines = (history.timelines.iter())
            .flat_map(|timeline| timeline.lifecycle.names().map(move |name| (name, timeline)));
        Self { history, lines, breaks, placed: placed.collect(), timelines: timelines.collect() }
    }

    pub fn timeline(&self, of: &Symptom) -> Option<&'a NodeTimeline<'h>> {
        of.claim.into_iter().chain(of.node).find_map(|name| self.timelines.get(name).copied())
    }

    fn next_break(&self, after: Timestamp) -> Timestamp {
        let next = self.breaks.get(self.breaks.partition_point(|at| *at <= after));
        next.copied().unwrap_or(Timestamp::MAX)
    }

    /// Whether the record runs on for this long after that time.
    pub fn goes_on(&self, after: Timestamp, length: SignedDuration) -> bool {
        let end = self.next_break(after);
        if self.history.is_live() && end == Timestamp::MAX {
            return self.history.end.duration_since(after) >= length;
        }
        let later = &self.lines[self.lines.partition_point(|at| *at <= after)..];
        let later = &later[..later.partition_point(|at| *at < end)];
        later.first().zip(later.last()).is_some_and(|(from, to)| to.duration_since(*from) >= length)
    }

    /// It would have been repeated, and its source went on without that.
    pub fn not_repeated(&self, it: &Symptom, within: SignedDuration) -> Option<Timestamp> {
        let is_followed = match it.origin {
            Origin::Line(_) => !it.timeless,
            Origin::Event(_) => self.history.covers(&[Source::Claims, Source::KubeEvents]),
            Origin::Condition(..) => self.history.is_live() && self.removed(it).is_some(),
            Origin::Exit => false,
        };
        (is_followed && self.goes_on(it.at(), within)).then(|| it.at())
    }

    /// The first line in the time after it whose fact passes the test.
    pub fn logged(
        &self,
        it: &Symptom,
        within: SignedDuration,
        test: impl Fn(&Fact, Seen<LogLine>) -> bool,
    ) -> Option<Timestamp> {
        let is_in_the_log = it.line().is_some() && !it.timeless || self.history.is_live();
        let (lines, end) = (&self.history.all.lines, self.next_break(it.at()));
        lines[lines.partition_point(|line| line.record <= it.moment.record)..]
            .iter()
            .take_while(|line| {
                is_in_the_log && line.at < end && line.at.duration_since(it.at()) <= within
            })
            .find(|line| line.fact.as_ref().is_some_and(|fact| test(fact, **line)))
            .map(|line| line.at)
    }

    /// A later scheduling pass made a claim, and did not complain again.
    pub fn next_pass(&self, it: &Symptom, pool: Option<&str>) -> Option<Timestamp> {
        self.logged(it, NEXT_PASS[1], |fact, line| {
            matches!(fact, Fact::Created { .. })
                && line.at.duration_since(it.at()) >= NEXT_PASS[0]
                && is_of(pool, &line)
        })
    }

    /// Its claim, or a later one of its pool, got an instance.
    pub fn launched(&self, it: &Symptom) -> Option<Timestamp> {
        let own = self.timeline(it).and_then(|timeline| timeline.when(Milestone::Launched));
        own.filter(|at| *at > it.at()).or_else(|| {
            self.logged(it, RETRIED_WITHIN, |fact, line| {
                matches!(fact, Fact::Launched { .. }) && is_of(it.any_pool(), &line)
            })
        })
    }

    /// Its claim or Node is gone.
    pub fn removed(&self, it: &Symptom) -> Option<Timestamp> {
        let timeline = self.timeline(it)?;
        let gone = timeline.when(Milestone::ClaimGone).or(timeline.when(Milestone::NodeGone))?;
        Some(gone.max(it.at()))
    }

    /// Its pod has a node or is gone. With no name to go by, no pod is left waiting.
    pub fn placed(&self, it: &Symptom) -> Option<Timestamp> {
        let pods = &self.history.all.pods;
        let Some(name) = it.pod else {
            let is_waiting = |pod: Seen<Pod>| pod.node.is_none() && pod.unschedulable;
            let is_known = self.history.covers(&[Source::Pods]);
            return (is_known && !pods.as_of(usize::MAX).any(is_waiting)).then(|| it.at());
        };
        let by_event = || self.placed.get(name).copied().filter(|at| *at > it.at());
        self.came_right(pods, name, it, |pod| pod.node.is_some()).or_else(by_event)
    }

    pub fn class_ready(&self, it: &Symptom) -> Option<Timestamp> {
        self.came_right(&self.history.all.node_classes, it.class?, it, |class| {
            class.conditions.is_true(Conditions::READY)
        })
    }

    /// With no name to go by, every pool is Ready.
    pub fn pool_ready(&self, it: &Symptom) -> Option<Timestamp> {
        let pools = &self.history.all.pools;
        let is_ready = |pool: &Pool| pool.conditions.is_true(Conditions::READY);
        let Some(name) = it.pool else {
            let is_known = self.history.covers(&[Source::Pools]) && it.class.is_none();
            return (is_known && pools.as_of(usize::MAX).all(|it| is_ready(&it))).then(|| it.at());
        };
        self.came_right(pools, name, it, is_ready)
    }

    /// The object is gone, or passes the test from some time to the end. A watched condition that
    /// fails again is a symptom of its own.
    fn came_right<T>(
        &self,
        objects: &ObjectHistories<T>,
        name: &str,
        it: &Symptom,
        test: impl Fn(&T) -> bool,
    ) -> Option<Timestamp> {
        let object = objects.named(name).last()?;
        let mut later = object.states.iter().filter(|state| state.record > it.moment.record);
        if matches!(it.origin, Origin::Condition(..))
            && self.history.is_live()
            && let Some(right) = later.find(|state| test(state.value))
        {
            return Some(right.at);
        }
        let right = object.states.iter().rev().take_while(|state| test(state.value));
        // A dump may be older than the complaint, while a watch would have shown a change.
        let is_current = self.history.is_live() || object.last()?.at > it.at();
        let at = right.last().map(|state| state.at).or(object.gone.map(|gone| gone.at))?;
        is_current.then(|| at.max(it.at()))
    }
}

fn is_of(pool: Option<&str>, line: &LogLine) -> bool {
    pool.is_none() || line.claim.as_deref().and_then(pool_of_claim) == pool
}

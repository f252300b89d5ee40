//! Which times a history states exactly.

use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Conditions, Event, Fact, Meta, Milestone, Moment, Source, keys};

use super::{IndexedHistory, NodeTimeline, ObjectHistories};
use crate::time::{SKEW, Shift, between, secs};

/// A creation time is cut to the second, and so is the clock that a watch sets its own by.
const ROUNDING: SignedDuration = secs(2);

impl IndexedHistory<'_> {
    /// Whether a milestone was reached at this moment, and not merely by then. A dump that states no
    /// time for it shows only that it had happened before the capture, and the first state that a
    /// watch sees of an older object only that it had happened before the watch.
    pub fn is_exact(&self, milestone: Milestone, moment: Moment) -> bool {
        let source = match &self.records[moment.record].event {
            Event::Claim(_) => Source::Claims,
            Event::Node(_) => Source::Nodes,
            Event::Instance(_) => Source::Instances,
            Event::Log(line) => return !line.untimed && line.fact != Some(Fact::FinalizerRejected),
            _ => return true,
        };
        match self.covers(&[source]) {
            true => !self.predates_watch(moment),
            false => self.stated(milestone, moment).is_some(),
        }
    }

    /// Whether this is the first state that a watch saw of a claim or Node that was already there.
    pub fn predates_watch(&self, moment: Moment) -> bool {
        fn is_first<T>(objects: &ObjectHistories<T>, name: &str, moment: Moment) -> bool {
            objects.named(name).any(|object| object.states[0].record == moment.record)
        }
        let (meta, is_first, has_begun) = match &self.records[moment.record].event {
            _ if !self.is_watch() => return false,
            Event::Claim(change) => {
                let meta = &change.object().meta;
                let has_begun = change.object().provider_id.is_some();
                (meta, is_first(&self.all.claims, &meta.name, moment), has_begun)
            }
            Event::Node(change) => {
                let meta = &change.object().meta;
                let has_begun = meta.label(keys::REGISTERED).is_some();
                (meta, is_first(&self.all.nodes, &meta.name, moment), has_begun)
            }
            _ => return false,
        };
        let is_old = |created: Timestamp| created.plus(SKEW).plus(ROUNDING) < moment.at;
        is_first && (has_begun || meta.created.is_none_or(is_old))
    }

    pub fn reached_before_watch(&self, timeline: &NodeTimeline, milestone: Milestone) -> bool {
        timeline.reached(milestone).is_some_and(|moment| self.predates_watch(moment))
    }

    /// When a milestone was reached. Only the object itself can tell that of one before a watch.
    pub fn time_of(&self, milestone: Milestone, moment: Moment) -> Timestamp {
        let stated = self.stated(milestone, moment).filter(|_| self.predates_watch(moment));
        stated.map_or(moment.at, |stated| stated.min(moment.at))
    }

    fn stated(&self, milestone: Milestone, moment: Moment) -> Option<Timestamp> {
        let created = |meta: &Meta| meta.created.filter(|_| !meta.created_is_inferred);
        let since = |conditions: &Conditions, kind| conditions.get(kind)?.since;
        match &self.records[moment.record].event {
            Event::Claim(change) => {
                let claim = change.object();
                match milestone {
                    Milestone::Created => created(&claim.meta),
                    Milestone::Launched => since(&claim.conditions, Conditions::LAUNCHED),
                    Milestone::Registered => since(&claim.conditions, Conditions::REGISTERED),
                    Milestone::Initialized => since(&claim.conditions, Conditions::INITIALIZED),
                    Milestone::Drifted => since(&claim.conditions, Conditions::DRIFTED),
                    Milestone::Deleting => claim.meta.deleting,
                    _ => None,
                }
            }
            Event::Node(change) => {
                let node = change.object();
                match milestone {
                    Milestone::NodeAppeared => created(&node.meta),
                    Milestone::NodeReady => since(&node.conditions, Conditions::READY),
                    Milestone::Deleting | Milestone::Draining => node.meta.deleting,
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub fn is_untimed(&self, moment: Moment) -> bool {
        matches!(&self.records[moment.record].event, Event::Log(line) if line.untimed)
    }

    /// The time between two moments in words, if the history shows it.
    pub(crate) fn elapsed(&self, from: Moment, to: Moment) -> Option<String> {
        self.lasted(from.at, to.at).filter(|_| !self.is_untimed(from) && !self.is_untimed(to))
    }

    /// In logs and dumps, two equal times are one observation, and measure nothing.
    pub(crate) fn lasted(&self, from: Timestamp, to: Timestamp) -> Option<String> {
        (self.is_live() || from < to).then(|| between(from, to))
    }
}

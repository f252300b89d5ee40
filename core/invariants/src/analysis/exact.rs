//! Which times a history states exactly.

use jiff::Timestamp;
use plumbline_history::{Conditions, Event, Fact, Meta, Milestone, Moment, Source};

use super::IndexedHistory;
use crate::time::between;

impl IndexedHistory<'_> {
    /// Whether a milestone was reached at this moment, and not merely by then. A dump that states no
    /// time for it shows only that it had happened before the capture.
    pub fn is_exact(&self, milestone: Milestone, moment: Moment) -> bool {
        let has_time = |conditions: &Conditions, kind| {
            conditions.get(kind).is_some_and(|each| each.since.is_some())
        };
        let states_creation = |meta: &Meta| meta.created.is_some() && !meta.created_is_inferred;
        let (source, is_stated) = match &self.records[moment.record].event {
            Event::Claim(change) => {
                let claim = change.object();
                let is_stated = match milestone {
                    Milestone::Created => states_creation(&claim.meta),
                    Milestone::Launched => has_time(&claim.conditions, Conditions::LAUNCHED),
                    Milestone::Registered => has_time(&claim.conditions, Conditions::REGISTERED),
                    Milestone::Initialized => has_time(&claim.conditions, Conditions::INITIALIZED),
                    Milestone::Drifted => has_time(&claim.conditions, Conditions::DRIFTED),
                    Milestone::Deleting => claim.meta.deleting.is_some(),
                    _ => false,
                };
                (Source::Claims, is_stated)
            }
            Event::Node(change) => {
                let node = change.object();
                let is_stated = match milestone {
                    Milestone::NodeAppeared => states_creation(&node.meta),
                    Milestone::NodeReady => has_time(&node.conditions, Conditions::READY),
                    Milestone::Deleting | Milestone::Draining => node.meta.deleting.is_some(),
                    _ => false,
                };
                (Source::Nodes, is_stated)
            }
            Event::Instance(_) => (Source::Instances, false),
            Event::Log(line) => return !line.untimed && line.fact != Some(Fact::FinalizerRejected),
            _ => return true,
        };
        is_stated || self.covers(&[source])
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

//! Which times a history states exactly.

use plumbline_history::{Conditions, Event, Milestone, Moment, Source};

use super::IndexedHistory;

impl IndexedHistory<'_> {
    /// Whether a milestone was reached at this moment, and not merely by then. A dump that states no
    /// time for it shows only that it had happened before the capture.
    pub fn is_exact(&self, milestone: Milestone, moment: Moment) -> bool {
        let has_time = |conditions: &Conditions, kind| {
            conditions.get(kind).is_some_and(|each| each.since.is_some())
        };
        let (source, is_stated) = match &self.records[moment.record].event {
            Event::Claim(change) => {
                let claim = change.object();
                let is_stated = match milestone {
                    Milestone::Created => claim.meta.created.is_some(),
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
                    Milestone::NodeAppeared => node.meta.created.is_some(),
                    Milestone::NodeReady => has_time(&node.conditions, Conditions::READY),
                    Milestone::Deleting | Milestone::Draining => node.meta.deleting.is_some(),
                    _ => false,
                };
                (Source::Nodes, is_stated)
            }
            Event::Instance(_) => (Source::Instances, false),
            _ => return true,
        };
        is_stated || self.covers(&[source])
    }
}

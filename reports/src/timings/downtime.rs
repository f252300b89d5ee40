//! How many of each workload's replicas were serving, over time.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use plumbline_history::{Change, Event, History, Pod, Workload, keys};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::seconds_between;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkloadTimings {
    pub name: String,
    /// Time below its desired replicas, not counting its start or a scale-up. Absent if it never
    /// reached them.
    pub downtime_seconds: Option<f64>,
    /// The part of that time in which no replica served.
    pub outage_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Availability {
    /// On its way up to a number of replicas that it has not had yet.
    Starting,
    Full,
    Degraded,
    Down,
    Deleted,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    pub from: Timestamp,
    pub availability: Availability,
    pub serving: usize,
    pub desired: usize,
}

#[derive(Default)]
struct Tracker {
    /// Absent while the workload does not exist.
    desired: Option<usize>,
    serving: HashSet<String>,
    /// The replicas that it has reached and should keep.
    owed: usize,
    stretches: Vec<Stretch>,
}

pub(crate) struct Downtimes {
    workloads: BTreeMap<String, Tracker>,
    end: Timestamp,
}

impl Downtimes {
    pub fn of(history: &History) -> Self {
        let mut downtimes = Self { workloads: BTreeMap::new(), end: Timestamp::MIN };
        for record in &history.records {
            downtimes.end = record.at;
            let changed = match &record.event {
                Event::Workload(change) => Some(downtimes.apply_workload(change)),
                Event::Pod(change) => downtimes.apply_pod(change),
                _ => None,
            };
            if let Some(tracker) = changed {
                tracker.update(record.at);
            }
        }
        downtimes
    }

    fn apply_workload(&mut self, change: &Change<Workload>) -> &mut Tracker {
        let workload = change.object();
        let tracker = self.workloads.entry(workload.meta.name.clone()).or_default();
        let exists = !change.is_gone() && workload.meta.deleting.is_none();
        tracker.desired = exists.then_some(workload.desired as usize);
        tracker
    }

    fn apply_pod(&mut self, change: &Change<Pod>) -> Option<&mut Tracker> {
        let pod = change.object();
        let workload = pod.meta.label(keys::WORKLOAD)?;
        let name = match pod.meta.name.split_once('/') {
            Some((namespace, _)) => format!("{namespace}/{workload}"),
            None => workload.into(),
        };
        let tracker = self.workloads.entry(name).or_default();
        if pod.is_serving() && !change.is_gone() {
            tracker.serving.insert(pod.meta.name.clone());
        } else {
            tracker.serving.remove(&pod.meta.name);
        }
        Some(tracker)
    }

    /// Each workload's name and stretches. A stretch lasts until the next.
    pub fn stretches(&self) -> impl Iterator<Item = (&str, &[Stretch])> {
        let all = self.workloads.iter().map(|(name, tracker)| (&**name, &*tracker.stretches));
        all.filter(|(_, stretches)| !stretches.is_empty())
    }

    pub(super) fn timings(&self) -> Vec<WorkloadTimings> {
        let timings = |(name, stretches): (&str, &[Stretch])| {
            let was_up = stretches.iter().any(|each| each.availability == Availability::Full);
            let time = |states| was_up.then(|| self.time_in(stretches, states));
            WorkloadTimings {
                name: name.into(),
                downtime_seconds: time(&[Availability::Degraded, Availability::Down]),
                outage_seconds: time(&[Availability::Down]),
            }
        };
        self.stretches().map(timings).collect()
    }

    fn time_in(&self, stretches: &[Stretch], states: &[Availability]) -> f64 {
        let ends = stretches.iter().skip(1).map(|next| next.from).chain([self.end]);
        (stretches.iter().zip(ends))
            .filter(|(stretch, _)| states.contains(&stretch.availability))
            .fold(0.0, |total, (stretch, end)| total + seconds_between(stretch.from, end))
    }
}

impl Tracker {
    fn update(&mut self, now: Timestamp) {
        let (serving, desired) = (self.serving.len(), self.desired.unwrap_or(0));
        self.owed = if serving >= desired { desired } else { self.owed.min(desired) };
        let availability = match self.desired {
            None if self.stretches.is_empty() => return,
            None => Availability::Deleted,
            Some(_) if serving >= desired => Availability::Full,
            Some(_) if serving >= self.owed => Availability::Starting,
            Some(_) if serving > 0 => Availability::Degraded,
            Some(_) => Availability::Down,
        };
        match self.stretches.last_mut() {
            Some(last) if last.availability == availability && last.desired == desired => {
                last.serving = last.serving.min(serving);
            }
            _ => self.stretches.push(Stretch { from: now, availability, serving, desired }),
        }
    }
}

//! How many of each workload's replicas were serving, over time.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use plumbline_history::{Event, Pod, Record};

use super::IndexedHistory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// On its way up to a number of replicas that it has not had yet.
    Starting,
    Full,
    Degraded,
    Down,
    Deleted,
}

/// It lasts until the next one, or the end of the history.
#[derive(Clone, Copy, Debug)]
pub struct AvailabilityPeriod {
    pub from: Timestamp,
    pub availability: Availability,
    /// The fewest during the period.
    pub serving: usize,
    pub desired: usize,
}

impl IndexedHistory<'_> {
    /// The periods of each workload, by the name that [`Self::workload_of`] gives.
    pub fn availability(&self) -> &BTreeMap<String, Vec<AvailabilityPeriod>> {
        self.availability.get_or_init(|| by_workload(self))
    }

    /// The name of a pod's Deployment or StatefulSet, whether or not the history holds that.
    pub fn workload_of(&self, pod: &Pod) -> Option<String> {
        Some(self.workload_name(pod.workload()?, pod.is_owned_by("StatefulSet")))
    }

    /// A StatefulSet is marked as one only beside a Deployment of the same name.
    fn workload_name(&self, name: String, stateful: bool) -> String {
        let kinds = &self.all.workload_kinds;
        let is_shared = stateful && [true, false].iter().all(|&it| kinds.contains(&(&*name, it)));
        if is_shared { format!("{name} (StatefulSet)") } else { name }
    }
}

fn by_workload(history: &IndexedHistory) -> BTreeMap<String, Vec<AvailabilityPeriod>> {
    let mut workloads = BTreeMap::<String, Tracker>::new();
    let mut owners = HashMap::<&str, String>::default();
    for Record { at, event } in history.records {
        if let Event::Workload(change) = event {
            let workload = change.object();
            let name = history.workload_name(workload.meta.name.clone(), workload.stateful);
            let tracker = workloads.entry(name).or_default();
            let exists = !change.is_gone() && workload.meta.deleting.is_none();
            tracker.desired = exists.then_some(workload.desired as usize);
            tracker.update(*at);
        } else if let Event::Pod(change) = event {
            let (pod, name) = (change.object(), change.object().meta.name.as_str());
            let owner = history.workload_of(pod).filter(|_| pod.is_serving() && !change.is_gone());
            // A pod can lose its owner, so it leaves the workload that it last served.
            let former = match &owner {
                Some(owner) => owners.insert(name, owner.clone()),
                None => owners.remove(name),
            };
            if former == owner {
                continue;
            }
            for (workload, change) in [(former, -1), (owner, 1)] {
                if let Some(workload) = workload {
                    let tracker = workloads.entry(workload).or_default();
                    tracker.serving = tracker.serving.saturating_add_signed(change);
                    tracker.update(*at);
                }
            }
        }
    }
    let periods = workloads.into_iter().map(|(name, tracker)| (name, tracker.periods));
    periods.filter(|(_, periods)| !periods.is_empty()).collect()
}

#[derive(Default)]
struct Tracker {
    /// Absent while the workload does not exist.
    desired: Option<usize>,
    serving: usize,
    /// The replicas that it has reached and should keep.
    reached: usize,
    periods: Vec<AvailabilityPeriod>,
}

impl Tracker {
    fn update(&mut self, now: Timestamp) {
        let (serving, desired) = (self.serving, self.desired.unwrap_or(0));
        self.reached = if serving >= desired { desired } else { self.reached.min(desired) };
        let availability = match self.desired {
            None if self.periods.is_empty() => return,
            None => Availability::Deleted,
            Some(_) if serving >= desired => Availability::Full,
            Some(_) if serving >= self.reached => Availability::Starting,
            Some(_) if serving > 0 => Availability::Degraded,
            Some(_) => Availability::Down,
        };
        match self.periods.last_mut() {
            Some(last) if last.availability == availability && last.desired == desired => {
                last.serving = last.serving.min(serving);
            }
            _ => {
                self.periods.push(AvailabilityPeriod { from: now, availability, serving, desired })
            }
        }
    }
}

//! How many of each workload's replicas were serving, over time.

use std::collections::BTreeMap;

use foldhash::HashSet;
use jiff::Timestamp;
use plumbline_history::{Event, Record, keys};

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
    /// The periods of each workload, by its name.
    pub fn availability(&self) -> &BTreeMap<String, Vec<AvailabilityPeriod>> {
        self.availability.get_or_init(|| by_workload(self.records))
    }
}

fn by_workload(records: &[Record]) -> BTreeMap<String, Vec<AvailabilityPeriod>> {
    let mut workloads = BTreeMap::<String, Tracker>::new();
    for Record { at, event } in records {
        if let Event::Workload(change) = event {
            let workload = change.object();
            let tracker = workloads.entry(workload.meta.name.clone()).or_default();
            let exists = !change.is_gone() && workload.meta.deleting.is_none();
            tracker.desired = exists.then_some(workload.desired as usize);
            tracker.update(*at);
        } else if let Event::Pod(change) = event
            && let Some(workload) = change.object().meta.label(keys::WORKLOAD)
        {
            let pod = change.object();
            let namespace = pod.meta.name.find('/').map_or("", |end| &pod.meta.name[..=end]);
            let tracker = workloads.entry(format!("{namespace}{workload}")).or_default();
            if pod.is_serving() && !change.is_gone() {
                tracker.serving.insert(&pod.meta.name);
            } else {
                tracker.serving.remove(pod.meta.name.as_str());
            }
            tracker.update(*at);
        }
    }
    let periods = workloads.into_iter().map(|(name, tracker)| (name, tracker.periods));
    periods.filter(|(_, periods)| !periods.is_empty()).collect()
}

#[derive(Default)]
struct Tracker<'h> {
    /// Absent while the workload does not exist.
    desired: Option<usize>,
    serving: HashSet<&'h str>,
    /// The replicas that it has reached and should keep.
    reached: usize,
    periods: Vec<AvailabilityPeriod>,
}

impl Tracker<'_> {
    fn update(&mut self, now: Timestamp) {
        let (serving, desired) = (self.serving.len(), self.desired.unwrap_or(0));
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

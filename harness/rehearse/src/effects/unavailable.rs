//! The workloads that lose all their pods, or more than their budgets allow.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use plumbline_history::{Cluster, Event, Lifecycles, Milestone, Pod};
use plumbline_invariants::{
    SKEW,
    analysis::{Availability, IndexedHistory},
};
use plumbline_reports::rehearsal::Unavailable;
use plumbline_steps::workload_of;

use super::Phase;

/// One PodDisruptionBudget, as the history is replayed.
#[derive(Default)]
struct Tally {
    serving: BTreeSet<String>,
    below_since: Option<Timestamp>,
    overrun: Option<Unavailable>,
}

impl Phase<'_> {
    pub(super) fn unavailable(&self) -> Vec<Unavailable> {
        let mut all = self.overruns();
        let from = self.history.records.get(self.first_record()).map_or(Timestamp::MAX, |it| it.at);
        let to = self.settled_at();
        for (workload, periods) in IndexedHistory::of(self.history).availability() {
            let ends = periods.iter().skip(1).map(|next| next.from.min(to)).chain([to]);
            let down = periods.iter().zip(ends).filter(|(it, _)| {
                it.availability == Availability::Down && (from..to).contains(&it.from)
            });
            let seconds =
                down.map(|(it, end)| seconds_between(it.from, end)).reduce(|sum, next| sum + next);
            if let Some(seconds) = seconds.filter(|_| all.iter().all(|it| it.workload != *workload))
            {
                all.push(Unavailable {
                    workload: workload.clone(),
                    seconds,
                    fewest_ready: 0,
                    pdb: None,
                });
            }
        }
        all
    }

    /// Only the removal of a node overruns a budget. A rollout does not ask it, and a workload that
    /// grows has lost nothing.
    fn overruns(&self) -> Vec<Unavailable> {
        let lives = Lifecycles::of(self.history);
        let is_drained = |pod: &Pod, at: Timestamp| {
            let deleted = pod
                .node
                .as_ref()
                .and_then(|node| lives.of_node(node)?.reached(Milestone::Deleting));
            deleted.is_some_and(|deleted| deleted.at <= at + SKEW)
        };
        let (mut cluster, mut tallies) = (Cluster::default(), BTreeMap::<String, Tally>::new());
        for (index, record) in self.until_settled().iter().enumerate() {
            cluster.apply(&record.event);
            match &record.event {
                Event::PodBudget(change) if !tallies.contains_key(&change.object().meta.name) => {
                    let budget = change.object();
                    let own = cluster
                        .pods
                        .values()
                        .filter(|it| it.is_serving() && budget.selects(it) == Some(true));
                    let serving = own.map(|it| it.meta.name.clone()).collect();
                    tallies.insert(budget.meta.name.clone(), Tally { serving, ..Tally::default() });
                }
                Event::Pod(change) => {
                    let (pod, at) = (change.object(), record.at);
                    for (name, budget) in
                        cluster.pod_budgets.iter().filter(|(_, it)| it.selects(pod) == Some(true))
                    {
                        let tally = tallies.entry(name.clone()).or_default();
                        let needed = budget.desired_healthy.unwrap_or_default() as usize;
                        if pod.is_serving() && !change.is_gone() {
                            tally.serving.insert(pod.meta.name.clone());
                            if tally.serving.len() >= needed {
                                tally.recover(at);
                            }
                        } else if tally.serving.remove(&pod.meta.name)
                            && tally.serving.len() < needed
                            && index >= self.first_record()
                            && is_drained(pod, at)
                        {
                            tally.fall_short(name, pod, at);
                        }
                    }
                }
                _ => {}
            }
        }
        tallies.values_mut().for_each(|tally| tally.recover(self.settled_at()));
        tallies.into_values().filter_map(|tally| tally.overrun).collect()
    }
}

impl Tally {
    fn fall_short(&mut self, budget: &str, pod: &Pod, at: Timestamp) {
        self.below_since.get_or_insert(at);
        let first = || Unavailable {
            workload: workload_of(pod),
            seconds: 0.0,
            fewest_ready: usize::MAX,
            pdb: Some(budget.into()),
        };
        let overrun = self.overrun.get_or_insert_with(first);
        overrun.fewest_ready = overrun.fewest_ready.min(self.serving.len());
    }

    fn recover(&mut self, at: Timestamp) {
        if let Some((since, overrun)) = self.below_since.take().zip(self.overrun.as_mut()) {
            overrun.seconds += seconds_between(since, at);
        }
    }
}

fn seconds_between(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_millis() as f64 / 1000.0
}

//! Reads from the history what happened before the change, or after it.

mod blocked;
mod drifted;
mod fleet;
mod pending;
mod rejected;
mod unavailable;

use jiff::Timestamp;
use plumbline_history::{Cluster, Event, History, Record};
use plumbline_reports::rehearsal::Effects;
use plumbline_steps::{Observation, Trial};

use crate::Prepared;

/// From the start or from the change, until the fleet had settled. Its trial follows that.
pub struct Phase<'a> {
    prepared: &'a Prepared,
    history: &'a History,
    /// Absent before the change.
    start: Option<&'a Observation>,
    end: &'a Observation,
    trial: Option<&'a Trial>,
    settled: Cluster,
    /// As the trial found it.
    tried: Cluster,
}

impl<'a> Phase<'a> {
    pub fn new(
        prepared: &'a Prepared,
        history: &'a History,
        start: Option<&'a Observation>,
        end: &'a Observation,
        trial: Option<&'a Trial>,
    ) -> Self {
        let settled = cluster_after(history, end.records);
        let tried = cluster_after(history, trial.map_or(end.records, |it| it.records));
        Self { prepared, history, start, end, trial, settled, tried }
    }

    pub fn effects(&self) -> Effects {
        Effects {
            rejected: self.rejected(),
            drifted: self.drifted(),
            blocked: self.blocked(),
            pending: self.pending(),
            unavailable: self.unavailable(),
            ..Effects::default()
        }
    }

    fn first_record(&self) -> usize {
        self.start.map_or(0, |it| it.records)
    }

    /// All records up to the end of the phase, those of an earlier one included.
    fn until_settled(&self) -> &'a [Record] {
        first(self.history, self.end.records)
    }

    fn until_tried(&self) -> &'a [Record] {
        first(self.history, self.trial.map_or(self.end.records, |it| it.records))
    }

    /// Those of the phase and its trial.
    fn events(&self) -> impl DoubleEndedIterator<Item = &'a Event> {
        self.until_tried().iter().skip(self.first_record()).map(|record| &record.event)
    }

    fn settled_at(&self) -> Timestamp {
        self.until_settled().last().map_or(Timestamp::UNIX_EPOCH, |record| record.at)
    }
}

fn first(history: &History, count: usize) -> &[Record] {
    &history.records[..count.min(history.records.len())]
}

fn cluster_after(history: &History, records: usize) -> Cluster {
    let mut cluster = Cluster::default();
    first(history, records).iter().for_each(|record| cluster.apply(&record.event));
    cluster
}

//! Cuts the history of a watch into parts that overlap, so that one of any length can be judged in
//! the memory of one part. Each part reads as a watch that began at its start, and every deadline
//! runs its whole length within some part.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::*;

/// Karpenter's longest timer, that for a registration.
const LONGEST_TIMER: SignedDuration = SignedDuration::from_mins(15);
/// For what a judge reads before a deadline's start and after its end.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);

#[derive(Debug)]
pub struct Part {
    /// It begins with the last state of all that was there at its start.
    pub history: History,
    /// The index in the whole history of each of those states.
    carried: Vec<usize>,
    /// How many records of the whole history come before its start.
    skipped: usize,
}

impl Part {
    pub fn first(header: Header) -> Self {
        Self { history: History { header, records: Vec::new() }, carried: Vec::new(), skipped: 0 }
    }

    /// Adds a record. A part that is full is returned, and the next takes its place.
    pub fn push(&mut self, record: Record) -> Option<Self> {
        let overlap = self.overlap();
        let end = self.history.records.last().map(|last| last.at);
        let full = end.filter(|end| end.duration_since(self.start()) / 2 >= overlap).map(|end| {
            let next = self.rest_from(end - overlap);
            std::mem::replace(self, next)
        });
        self.history.records.push(record);
        full
    }

    pub fn is_first(&self) -> bool {
        self.skipped == 0
    }

    pub fn start(&self) -> Timestamp {
        self.history.records.first().map_or(Timestamp::MIN, |record| record.at)
    }

    /// How much of its time it shares with the next.
    pub fn overlap(&self) -> SignedDuration {
        let Limits { reaction, join, initialize, deletion } = self.history.header.limits;
        let longest = reaction.max(join).max(initialize).max(deletion);
        longest.max(LONGEST_TIMER).saturating_add(MARGIN)
    }

    /// Whether this record is a state from before its start.
    pub fn is_carried(&self, record: usize) -> bool {
        record < self.carried.len()
    }

    /// The index of one of its records in the whole history.
    pub fn origin(&self, record: usize) -> usize {
        let own = || self.skipped + record - self.carried.len();
        self.carried.get(record).copied().unwrap_or_else(own)
    }

    fn rest_from(&self, start: Timestamp) -> Self {
        let records = &self.history.records;
        let cut = records.iter().position(|it| it.at >= start).unwrap_or(records.len());
        let kept = last_states(&records[..cut]);
        let states = kept.iter().map(|&it| Record { at: start, event: records[it].event.clone() });
        Self {
            history: History {
                header: self.history.header.clone(),
                records: states.chain(records[cut..].iter().cloned()).collect(),
            },
            carried: kept.iter().map(|&it| self.origin(it)).collect(),
            skipped: self.origin(cut),
        }
    }
}

/// The index of the last record of each object that remains and each replica that runs. If none
/// runs, that of the last to end.
fn last_states(records: &[Record]) -> Vec<usize> {
    let (mut objects, mut running, mut ended) = (BTreeMap::new(), BTreeMap::new(), None);
    for (index, record) in records.iter().enumerate() {
        match (record.event.object(), &record.event) {
            (Some((kind, meta, false)), _) => {
                objects.insert((kind, &meta.name, &meta.uid), index);
            }
            (Some((kind, meta, true)), _) => _ = objects.remove(&(kind, &meta.name, &meta.uid)),
            (_, Event::Controller(ControllerEvent::Started { replica, .. })) => {
                running.insert(replica, index);
            }
            (
                _,
                Event::Controller(
                    ControllerEvent::Stopped { replica } | ControllerEvent::Crashed { replica, .. },
                ),
            ) => {
                running.remove(replica);
                ended = Some(index);
            }
            _ => {}
        }
    }
    // By kind, as a watch lists them: a workload after its pods.
    let ended = ended.filter(|_| running.is_empty());
    objects.into_values().chain(running.into_values()).chain(ended).collect()
}

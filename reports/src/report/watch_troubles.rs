//! Joins the troubles of a watch's parts.

use std::{cmp::Reverse, collections::HashMap};

use jiff::SignedDuration;
use plumbline_history::parts::Part;
use plumbline_invariants::analysis::IndexedHistory;
use plumbline_troubles::{Trouble, troubles, troubles_of_indexed};

/// One that begins this far into the next part is left to that part, which sees more of its course.
const LEAD: SignedDuration = SignedDuration::from_mins(5);
/// Of those that were over before the last part.
const MOST_OVER: usize = 500;

#[derive(Default)]
pub(super) struct Troubles {
    /// The oldest first.
    earlier: Vec<Trouble>,
    /// By id, the repeats that the next part will count again.
    shared: HashMap<String, usize>,
}

impl Troubles {
    /// `next` holds the records that it shares with `full`, and one more.
    pub fn add(&mut self, full: &Part, history: &IndexedHistory, next: &mut Part) {
        self.take(full, history);
        self.earlier.retain(|it| it.first.is_none_or(|first| first < next.start() + LEAD));
        let own = next.history.records.pop();
        self.shared = troubles(&next.history).into_iter().map(|it| (it.id, it.count)).collect();
        next.history.records.extend(own);
    }

    /// The worst first.
    pub fn finish(mut self, last: &Part, history: &IndexedHistory) -> Vec<Trouble> {
        self.take(last, history);
        self.earlier
            .sort_by_key(|it| (!it.needs_attention(), it.kind, Reverse(it.count), it.first));
        self.earlier
    }

    /// What lasts is repeated within an overlap, so one that this part lacks is over.
    fn take(&mut self, part: &Part, history: &IndexedHistory) {
        let mut present = troubles_of_indexed(history);
        for trouble in &mut present {
            trouble.evidence.iter_mut().for_each(|it| it.record = part.origin(it.record));
            let Some(place) = self.earlier.iter().position(|it| it.id == trouble.id) else {
                continue;
            };
            let earlier = self.earlier.remove(place);
            let shared = self.shared.get(&trouble.id).copied().unwrap_or_default();
            trouble.count = earlier.count + trouble.count.saturating_sub(shared);
            trouble.first = earlier.first.into_iter().chain(trouble.first).min();
            let first = earlier.evidence.into_iter().next();
            let first =
                first.filter(|it| trouble.evidence.iter().all(|own| it.record < own.record));
            trouble.evidence.splice(..0, first);
        }
        self.earlier.drain(..self.earlier.len().saturating_sub(MOST_OVER));
        self.earlier.iter_mut().for_each(|it| it.lasting = false);
        self.earlier.append(&mut present);
    }
}

//! Folds the symptoms that say the same into one trouble.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hash},
};

use foldhash::{HashSet, quality::FixedState};
use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Moment, Version};
use plumbline_invariants::{Evidence, analysis::IndexedHistory, describe};

use crate::{
    Trouble, TroubleKind,
    recovery::{RETRIED_WITHIN, Recovery},
    symptom::{Origin, Symptom},
    text::distinct,
};

const MOST_SUBJECTS: usize = 100;
const CITED_AT_EACH_END: usize = 2;
/// What is over within this time is a part of how Karpenter works.
pub const PASSING: SignedDuration = SignedDuration::from_mins(1);

/// What each kind reads.
pub struct Context<'a, 'h> {
    pub history: &'a IndexedHistory<'h>,
    pub symptoms: &'a [Symptom<'h>],
    pub recovery: Recovery<'a, 'h>,
}

/// Symptoms of one trouble, in time order. It is never empty.
pub struct Group<'a, 'h>(pub Vec<&'a Symptom<'h>>);

/// What a kind has to say about a trouble.
pub struct Explanation {
    pub subjects: Vec<String>,
    pub message: String,
    pub next: String,
    pub lasting: bool,
}

impl<'a, 'h> Context<'a, 'h> {
    /// Groups the symptoms by the keys that `read` finds in them, and marks those as understood.
    pub fn groups<K: Ord, Keys: IntoIterator<Item = K>>(
        &self,
        read: impl Fn(&'a Symptom<'h>) -> Keys,
    ) -> BTreeMap<K, Group<'a, 'h>> {
        let mut groups = BTreeMap::new();
        for symptom in self.symptoms {
            for key in read(symptom) {
                symptom.understood.set(true);
                let group = groups.entry(key).or_insert_with(|| Group(Vec::new()));
                if !group.0.last().is_some_and(|last| std::ptr::eq(*last, symptom)) {
                    group.0.push(symptom);
                }
            }
        }
        groups
    }

    /// The release of Karpenter that ran then, if that is known.
    pub fn release(&self, at: Timestamp) -> Option<Version> {
        self.history.release(at).filter(|release| release.major != u16::MAX)
    }

    pub fn trouble(
        &self,
        kind: TroubleKind,
        key: impl Hash,
        group: &Group,
        it: Explanation,
    ) -> Trouble {
        let moments: Vec<_> = group.0.iter().map(|symptom| symptom.moment).collect();
        let timed = || group.0.iter().filter(|symptom| !symptom.timeless);
        let names = group.0.iter().flat_map(|symptom| symptom.names()).map(str::to_owned);
        let subjects = it.subjects.iter().cloned().chain(names).collect();
        let trouble = self.trouble_at(kind, key, moments, Explanation { subjects, ..it });
        let mut records = HashSet::default();
        let distinct = group.0.iter().filter(|symptom| records.insert(symptom.moment.record));
        Trouble {
            count: distinct.map(|symptom| symptom.count).fold(0, usize::saturating_add),
            first: timed().map(|symptom| symptom.since).min(),
            last: timed().map(|symptom| symptom.at()).max(),
            ..trouble
        }
    }

    /// A trouble that these records show.
    pub fn trouble_at(
        &self,
        kind: TroubleKind,
        key: impl Hash,
        mut moments: Vec<Moment>,
        explanation: Explanation,
    ) -> Trouble {
        moments.sort_unstable();
        moments.dedup();
        let is_at_an_end = |(index, _): &(usize, &Moment)| {
            *index < CITED_AT_EACH_END || index + CITED_AT_EACH_END >= moments.len()
        };
        let evidence =
            moments.iter().enumerate().filter(is_at_an_end).map(|(_, moment)| Evidence {
                at: moment.at,
                record: moment.record,
                what: describe(&self.history.records[moment.record]),
            });
        let mut subjects = distinct(explanation.subjects);
        subjects.truncate(MOST_SUBJECTS);
        Trouble {
            kind,
            id: format!("{}-{:08x}", kind.name(), FixedState::default().hash_one(key) as u32),
            subjects,
            message: explanation.message,
            next: explanation.next,
            count: moments.len(),
            first: moments.first().map(|moment| moment.at),
            last: moments.last().map(|moment| moment.at),
            lasting: explanation.lasting,
            evidence: evidence.collect(),
        }
    }
}

/// Whether a trouble is over.
#[derive(Clone, Copy, PartialEq)]
pub enum Resolution {
    Lasting,
    /// With the longest time for which any one subject had it.
    Over(SignedDuration),
}

impl Resolution {
    pub fn was_over_within(self, limit: SignedDuration) -> bool {
        matches!(self, Self::Over(took) if took < limit)
    }
}

impl<'a, 'h> Group<'a, 'h> {
    pub fn last(&self) -> &'a Symptom<'h> {
        self.0[self.0.len() - 1]
    }

    /// From when it began to when it last showed.
    pub fn length(&self) -> SignedDuration {
        let began = self.0.iter().map(|symptom| symptom.since).min();
        self.last().at().duration_since(began.unwrap_or(self.last().at()))
    }

    /// The distinct values, in the order of their first mention.
    pub fn each<T: Clone + Eq + Hash, Values: IntoIterator<Item = T>>(
        &self,
        values: impl Fn(&'a Symptom<'h>) -> Values,
    ) -> Vec<T> {
        distinct(self.0.iter().copied().flat_map(values))
    }

    /// It is over once it is for each subject, which `ended` tells from the last symptom about it.
    pub fn resolution<S: Ord>(
        &self,
        subject: impl Fn(&'a Symptom<'h>) -> S,
        ended: impl Fn(&'a Symptom<'h>) -> Option<Timestamp>,
    ) -> Resolution {
        let mut periods = BTreeMap::<(S, bool), (Timestamp, &Symptom)>::new();
        let mut longest = SignedDuration::ZERO;
        for &it in &self.0 {
            // A condition stands until it changes, whatever the log says or stops saying after it.
            let is_a_state = matches!(it.origin, Origin::Condition(..));
            let (began, last) = periods.entry((subject(it), is_a_state)).or_insert((it.since, it));
            // What is repeated this much later has come back, and was not there all along.
            if it.since.duration_since(last.at()) > RETRIED_WITHIN {
                longest = longest.max(last.at().duration_since(*began));
                *began = it.since;
            } else if is_a_state
                && let Some(end) = ended(last).filter(|end| last.at() < *end && *end < it.at())
            {
                // A watch showed it come right in between, as after each edit of a pool.
                longest = longest.max(end.duration_since(*began));
                *began = it.since.max(end);
            }
            *last = it;
        }
        for (began, last) in periods.into_values() {
            let Some(end) = ended(last) else { return Resolution::Lasting };
            longest = longest.max(end.duration_since(began));
        }
        Resolution::Over(longest)
    }
}

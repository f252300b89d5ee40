//! Counts the lines that may tell of a trouble by their wording, so that none is lost from a log
//! which is too long to keep whole.

use std::hash::{BuildHasher, Hasher};

use foldhash::{HashMap, fast::FixedState};
use jiff::Timestamp;
use plumbline_history::{Event, LogLine, Record, fixed_words};

use crate::log::Fields;

/// Past this many, all new wordings are counted as one.
const MOST_WORDINGS: usize = 10_000;
const ANY_OTHER: u64 = 0;

#[derive(Default)]
pub struct Repeats(HashMap<u64, Repeated>);

struct Repeated {
    first: LogLine,
    count: usize,
    span: Option<(Timestamp, Timestamp)>,
}

impl Repeats {
    pub fn add(&mut self, fields: &Fields, at: Option<Timestamp>) {
        let key = wording(fields.controller(), fields.message(), fields.error_text());
        let has_room = self.0.len() < MOST_WORDINGS || self.0.contains_key(&key);
        let repeated = (self.0.entry(if has_room { key } else { ANY_OTHER }))
            .or_insert_with(|| Repeated { first: fields.to_line(None), count: 0, span: None });
        repeated.count += 1;
        if let Some(at) = at {
            let (from, to) = repeated.span.unwrap_or((at, at));
            repeated.span = Some((from.min(at), to.max(at)));
        }
    }

    /// Records that stand for the lines which `kept` lacks: the first of a wording, again at the
    /// time of the last. They name no node, since the rest of its timeline is not there.
    pub fn missing_from(&self, kept: &[Record], fallback: Timestamp) -> Vec<Record> {
        let of = |it: &LogLine| wording(it.controller.as_deref(), &it.message, it.error.as_deref());
        let mut shown = HashMap::<_, usize>::default();
        for record in kept {
            if let Event::Log(line) = &record.event {
                let counts_as = line.details.as_ref().and_then(|details| details.counts_as);
                *shown.entry(of(line)).or_default() += counts_as.unwrap_or(1);
            }
        }
        let mut wordings: Vec<_> = self.0.iter().collect();
        wordings.sort_unstable_by_key(|(key, repeated)| (repeated.span, **key));
        let mut records = Vec::new();
        for (_, Repeated { first, count, span }) in wordings {
            let missing = count.saturating_sub(shown.remove(&of(first)).unwrap_or(0));
            let (from, to) = span.unwrap_or((fallback, fallback));
            let at_first = usize::from(missing > 1 && from < to);
            for (at, counts_as) in [(from, at_first), (to, missing - at_first)] {
                let mut line = LogLine { provider_id: None, ..first.clone() };
                let details = line.details.get_or_insert_default();
                details.object = line.claim.take().or(line.node.take());
                (details.counts_as, details.timeless) = (Some(counts_as), span.is_none());
                details.waited = details.waited.filter(|_| at == from);
                records
                    .extend((counts_as > 0).then(|| Record { at, event: Event::Log(line.into()) }));
            }
        }
        records
    }
}

fn wording(controller: Option<&str>, message: &str, error: Option<&str>) -> u64 {
    const MOST_WORDS: usize = 200;
    let texts = [controller, Some(message), error].into_iter().flatten();
    let mut hasher = FixedState::default().build_hasher();
    texts.flat_map(fixed_words).take(MOST_WORDS).for_each(|word| hasher.write(word));
    hasher.finish()
}

//! Judges the latest part of a watch again and again, and tells what is new.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::mpsc::{self, Receiver},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use plumbline_history::{Event, Header, Record, Recorder, Script, parts::Part};
use plumbline_invariants::{Finding, SKEW, Verdict, WatchJudge, analysis::IndexedHistory};

use plumbline_troubles::troubles_of_indexed;

use super::{Listener, WatchEvent};

const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
/// The pause is this many times as long as the judging, so a large cluster takes no more CPU.
const IDLE_FACTOR: u32 = 20;

/// It ends with the history.
pub fn start(header: &Header, recorder: &Recorder, listener: Listener) -> JoinHandle<()> {
    let (sender, records) = mpsc::channel();
    recorder.listen(move |record| drop(sender.send(record.clone())));
    let (part, recorder) = (Part::first(header.clone()), recorder.clone());
    thread::spawn(move || announce(part, &records, &recorder, &listener))
}

fn announce(mut part: Part, records: &Receiver<Record>, recorder: &Recorder, listener: &Listener) {
    let (mut findings, mut troubles, mut pause) =
        (News::default(), News::default(), SHORTEST_PAUSE);
    loop {
        let due = Instant::now() + pause;
        while let Ok(record) = records.recv_timeout(due.saturating_duration_since(Instant::now())) {
            if matches!(record.event, Event::Script(Script::End(_))) {
                return;
            }
            part.push(record);
        }
        let start = Instant::now();
        // A judge's clock is the last record, so silence has to be spelled out.
        let silence = Event::Script(Script::Step(String::new()));
        part.history.records.push(Record { at: recorder.now(), event: silence });
        let history = IndexedHistory::of(&part.history);
        let mut found = WatchJudge::findings_so_far(&part, &history);
        found.retain(|it| it.verdict != Verdict::Held);
        let key =
            |it: &Finding| (it.invariant.clone(), it.verdict as u8, it.subjects.first().cloned());
        findings.among(&found, key).for_each(|it| listener(WatchEvent::Finding(it)));
        let found = troubles_of_indexed(&history);
        // It is told again once it is over, or comes back.
        let news = troubles.among(&found, |it| (it.id.clone(), it.lasting));
        news.for_each(|it| listener(WatchEvent::Trouble(it)));
        drop(history);
        part.history.records.pop();
        pause = SHORTEST_PAUSE.max(start.elapsed() * IDLE_FACTOR);
    }
}

/// When each thing that still stands was first seen, unless it has been told.
struct News<Key>(HashMap<Key, Option<Instant>>);

impl<Key> Default for News<Key> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<Key: Eq + Hash> News<Key> {
    /// Those that are due to be told. Each first has to stand for as long as one source can lag
    /// behind another.
    fn among<'a, T>(
        &mut self,
        all: &'a [T],
        key: impl Fn(&T) -> Key,
    ) -> impl Iterator<Item = &'a T> {
        let (earlier, mut due) = (std::mem::take(&mut self.0), Vec::new());
        for item in all {
            let key = key(item);
            let known = self.0.get(&key).or(earlier.get(&key));
            let mut since = known.copied().unwrap_or(Some(Instant::now()));
            due.extend(since.take_if(|it| it.elapsed() > SKEW.unsigned_abs()).map(|_| item));
            self.0.insert(key, since);
        }
        due.into_iter()
    }
}

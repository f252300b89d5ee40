//! Takes in log records, keeps those that tell of nodes, and notes how far they can be trusted.

use std::{collections::BTreeMap, ops::RangeInclusive};

use jiff::Timestamp;
use plumbline_history::{
    Event, Fact, Level, LogDetails, LogLine, Record, Version, may_tell_of_trouble,
};

use super::{
    repeats::Repeats,
    store::{NO_TIME, Store, nanoseconds},
};
use crate::{
    log::{Fields, Trace, mention},
    releases, scrub,
    time::{self, ParsedTime},
};

/// Errors and other lines about a node that state no fact, and only help whoever reads a timeline.
const MOST_REMARKS: usize = 5000;
const MOST_COMMITS: usize = 100;

#[derive(Default)]
pub struct Log {
    pub store: Store,
    pub records: usize,
    pub quality: LogQuality,
    /// From the first to the last line of each file.
    pub spans: Vec<RangeInclusive<Timestamp>>,
    /// Lines that say nothing but that the controller was running, or logging at DEBUG.
    earliest: Option<MarkerLine>,
    latest: Option<MarkerLine>,
    debug: Option<MarkerLine>,
    /// When each commit first wrote a line.
    commits: BTreeMap<String, Timestamp>,
    announced: Option<Version>,
    remarks: usize,
    pub repeats: Repeats,
    /// The panic that is being read, and its time.
    trace: Option<(Trace, Option<Timestamp>)>,
    file: FileProgress,
}

#[derive(Default)]
pub struct LogQuality {
    pub timeless: usize,
    pub zoneless: usize,
    /// Lines about a node's life were dropped, for want of a place among those with a time.
    pub lost_facts: bool,
    /// Some date could be read in two ways, and was read as in the United States.
    pub month_first: bool,
    /// Some records were cut, or exported with only some of their fields.
    pub partial: bool,
    /// Some line is about no node and no error, as is usual when nothing was filtered out.
    pub has_routine_lines: bool,
    /// A line that always names a Node has an empty name.
    nodes_blanked: bool,
}

#[derive(Default)]
struct FileProgress {
    first_row: usize,
    previous: Option<Timestamp>,
    span: Option<RangeInclusive<Timestamp>>,
    /// Steps forward in time, less steps back.
    direction: i64,
}

#[derive(Clone, Default)]
struct MarkerLine {
    at: Timestamp,
    level: Level,
    message: String,
}

impl MarkerLine {
    fn put(slot: &mut Option<Self>, at: Timestamp, fields: &Fields) {
        let marker = slot.get_or_insert_default();
        (marker.at, marker.level) = (at, fields.level());
        fields.message().clone_into(&mut marker.message);
    }

    fn record(&self) -> Record {
        let (level, message) = (self.level, scrub(&self.message));
        // The whole line is counted among the repeats.
        let uncounted = || Box::new(LogDetails { counts_as: Some(0), ..LogDetails::default() });
        let details = may_tell_of_trouble(level, &message).then(uncounted);
        let line = LogLine { level, message, details, ..LogLine::default() };
        Record { at: self.at, event: Event::Log(line.into()) }
    }
}

impl Log {
    /// `collected` gives the time that a collector put beside the record.
    pub fn add(&mut self, fields: &Fields, collected: impl FnOnce() -> Option<ParsedTime>) {
        let stated = fields.time.as_deref().and_then(time::parse).or_else(collected);
        self.quality.timeless += usize::from(stated.is_none());
        self.add_at(fields, stated);
    }

    /// For a line of which no time is expected, such as an error that a sentence quotes.
    pub fn add_at(&mut self, fields: &Fields, stated: Option<ParsedTime>) {
        self.records += 1;
        if let Some(time) = stated {
            self.advance(time, fields);
        }
        let fact = fields.fact();
        let names_nothing = fact.is_none() && fields.claim.is_none() && fields.node.is_none();
        let is_known = |name: &str| self.store.names.get(name).is_some();
        let named = names_nothing.then(|| mention::with_name(fields, is_known)).flatten();
        let fields = named.as_ref().unwrap_or(fields);
        let is_remark =
            fields.level() >= Level::Warn || fields.claim.is_some() || fields.node.is_some();
        self.quality.partial |= fields.partial;
        self.quality.has_routine_lines |= fact.is_none() && !is_remark;
        self.quality.nodes_blanked |= fields.node.as_deref() == Some("")
            && matches!(
                fact,
                Some(Fact::Registered | Fact::TerminationStarted | Fact::NodeReleased)
            );
        if fields.message() == "discovered karpenter version" {
            self.announced = fields.version.as_deref().and_then(|version| version.parse().ok());
        }
        let is_trouble = fields.may_tell_of_trouble();
        if is_trouble {
            self.repeats.add(fields, self.file.previous);
        }
        let at = self.file.previous.map_or(NO_TIME, nanoseconds);
        if fact.is_some() || (is_remark || is_trouble) && self.remarks < MOST_REMARKS {
            self.remarks += usize::from(fact.is_none());
            self.store.push(at, stated.is_none(), fields, fact);
        } else if is_remark && stated.is_some() {
            self.store.keep_if_latest(at, fields);
        }
    }

    /// Whether the line is a part of the trace of a panic.
    pub fn add_trace_line(&mut self, text: &str, collected: Option<ParsedTime>) -> bool {
        if self.trace.as_mut().is_some_and(|(trace, _)| trace.take(text)) {
            return true;
        }
        let Some((trace, prefix)) = Trace::start(text) else {
            // A line of JSON may be a collector's wrapping of the next frame.
            if !text.contains('{')
                && self.trace.as_ref().is_some_and(|(trace, _)| trace.has_reached_the_stack())
            {
                self.end_trace();
            }
            return false;
        };
        self.end_trace();
        let at = time::within(prefix).or(collected).map(|time| time.at);
        self.trace = Some((trace, at.or(self.file.previous)));
        true
    }

    fn end_trace(&mut self) {
        if let Some((trace, at)) = self.trace.take()
            && let Some(fields) = trace.fields()
        {
            self.add_unlogged(&fields, at);
        }
    }

    /// An error that bypassed the logger. Without a time, it takes that of the record before it.
    pub fn add_unlogged(&mut self, fields: &Fields, at: Option<Timestamp>) {
        let (untimed, at) = (at.is_none(), at.or(self.file.previous));
        self.records += 1;
        self.repeats.add(fields, at);
        if self.remarks < MOST_REMARKS {
            self.remarks += 1;
            self.store.push(at.map_or(NO_TIME, nanoseconds), untimed, fields, None);
        }
    }

    /// Whether the store has every line that may tell of a trouble, with all of its text.
    pub fn has_every_remark(&self) -> bool {
        self.remarks < MOST_REMARKS && !self.store.shortened
    }

    fn advance(&mut self, ParsedTime { at, zoned }: ParsedTime, fields: &Fields) {
        self.quality.zoneless += usize::from(!zoned);
        let file = &mut self.file;
        file.direction += file.previous.replace(at).map_or(0, |previous| at.cmp(&previous) as i64);
        let span = file.span.take().unwrap_or(at..=at);
        file.span = Some(at.min(*span.start())..=at.max(*span.end()));
        if self.earliest.as_ref().is_none_or(|earliest| at < earliest.at) {
            MarkerLine::put(&mut self.earliest, at, fields);
        }
        if self.latest.as_ref().is_none_or(|latest| at >= latest.at) {
            MarkerLine::put(&mut self.latest, at, fields);
        }
        if self.debug.is_none() && fields.level() == Level::Debug {
            MarkerLine::put(&mut self.debug, at, fields);
        }
        let Some(commit) = fields.commit.as_deref() else { return };
        let has_room = self.commits.len() < MOST_COMMITS;
        match self.commits.get_mut(commit) {
            Some(first) => *first = at.min(*first),
            None if has_room => drop(self.commits.insert(commit.to_owned(), at)),
            None => {}
        }
    }

    pub fn end_file(&mut self) {
        self.end_trace();
        let next = FileProgress { first_row: self.store.rows.len(), ..FileProgress::default() };
        let file = std::mem::replace(&mut self.file, next);
        let rows = &mut self.store.rows[file.first_row..];
        let is_newest_first = file.direction < 0;
        if is_newest_first {
            rows.iter_mut()
                .rev()
                .zip(file.first_row..)
                .for_each(|(row, order)| row.order = order as u32);
        }
        let Some(span) = file.span else { return };
        let opening = nanoseconds(if is_newest_first { *span.end() } else { *span.start() });
        rows.iter_mut()
            .filter(|row| row.nanoseconds == NO_TIME)
            .for_each(|row| row.nanoseconds = opening);
        self.spans.push(span);
    }

    /// Returns how many rows were dropped because they have no place among those with a time.
    pub fn settle(&mut self, fallback: Timestamp) -> usize {
        let mut rows = std::mem::take(&mut self.store.rows);
        let before = rows.len();
        rows.retain(|row| {
            let fact = self.store.fact(row);
            // This says the same wherever it stands.
            let has_a_place = row.nanoseconds != NO_TIME
                || self.spans.is_empty()
                || fact == Some(&Fact::FinalizerRejected);
            self.quality.lost_facts |= !has_a_place && fact.is_some();
            has_a_place
        });
        let last = nanoseconds(self.latest().unwrap_or(fallback));
        rows.iter_mut()
            .filter(|row| row.nanoseconds == NO_TIME)
            .for_each(|row| row.nanoseconds = last);
        let dropped = before - rows.len();
        self.store.rows = rows;
        self.store.sort();
        for line in self.store.templates.iter_mut().filter(|_| self.quality.nodes_blanked) {
            if let Some(Fact::ClaimReleased { launched, registered }) = &mut line.fact {
                *launched = launched.filter(|&launched| launched);
                *registered = registered.filter(|&registered| registered);
            }
        }
        dropped
    }

    pub fn latest(&self) -> Option<Timestamp> {
        self.latest.as_ref().map(|latest| latest.at)
    }

    /// The lines to add to these records so that they span the whole log, and show its level.
    pub fn marker_lines(&self, records: &[Record]) -> Vec<Record> {
        let reaches = |record: Option<&Record>, end: &&MarkerLine| {
            record.is_some_and(|record| record.at == end.at)
        };
        let is_debug = |record: &Record| matches!(&record.event, Event::Log(line) if line.level == Level::Debug);
        let mut marker_lines = Vec::new();
        marker_lines.extend(
            self.earliest
                .as_ref()
                .filter(|end| !reaches(records.first(), end))
                .map(MarkerLine::record),
        );
        marker_lines.extend(
            self.debug.as_ref().filter(|_| !records.iter().any(is_debug)).map(MarkerLine::record),
        );
        marker_lines.extend(
            self.latest
                .as_ref()
                .filter(|end| !reaches(records.last(), end))
                .map(MarkerLine::record),
        );
        marker_lines.dedup();
        marker_lines
    }

    /// The releases that wrote the log, each from its first line on.
    pub fn releases(&self) -> Vec<(Timestamp, Version)> {
        let known = |(commit, at): (&String, &Timestamp)| Some((*at, releases::of_commit(commit)?));
        let mut releases: Vec<_> = self.commits.iter().filter_map(known).collect();
        releases.sort();
        releases
    }

    /// The release that the controller named when it started.
    pub fn announced(&self) -> Option<Version> {
        self.announced
    }
}

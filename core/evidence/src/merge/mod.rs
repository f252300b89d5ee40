//! Builds one history from the log and the dumps, and says what that took for granted.

mod clock;
mod pruning;
mod watch;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use plumbline_history::{
    Autoscaler, ControllerEvent, Event, Fact, Header, History, Limits, Record, Source, Version,
    count,
};

use self::clock::{Clock, claim_name};
use crate::{
    EvidenceError, Summary,
    parsed::{Dump, Log, Parsed},
};

/// What the evidence cannot tell by itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// When the dumps were taken. A log keeps its own clock.
    pub captured: Option<Timestamp>,
    /// The release, in case nothing in the evidence names it.
    pub version: Option<Version>,
    pub limits: Limits,
}

#[derive(Debug)]
pub struct Reading {
    pub history: History,
    /// Absent when the input was a saved history.
    pub summary: Option<Summary>,
}

pub fn merge<W: Ord + Copy>(
    parsed: Parsed,
    dumps: Vec<(String, Dump)>,
    options: &Options,
    weigh: impl FnMut(&History) -> Vec<(usize, W)>,
) -> Result<Reading, EvidenceError> {
    let Parsed { mut log, installed, mut summary, mut unread, .. } = parsed;
    let dumps = taken_by(options.captured, dumps)?;
    summary.log_records = log.records;
    summary.objects = dumps.iter().map(|dump| dump.objects.len()).sum();
    summary.events = dumps.iter().map(|dump| dump.events.len()).sum();
    if summary.log_records + summary.objects + summary.events == 0 {
        let first = summary.first_unread.map(|unread| format!("It begins at {unread}"));
        let clues = first.into_iter().chain(summary.notes).collect();
        return Err(EvidenceError::NothingRecognised { clues });
    }

    let latest = dumps.iter().filter_map(|dump| dump.latest).chain(log.latest()).max();
    let fallback = options.captured.or(latest).unwrap_or_else(Timestamp::now);
    let dropped = log.settle(fallback);
    note_log_quality(&log, &mut summary);
    if dropped > 0 {
        let records = count(dropped, "log record");
        summary.notes.push(format!(
            "Left out of the timelines: {records} from a file with no times at all."
        ));
    }
    if log.quality.lost_facts {
        unread.push("a file with no times at all tells of nodes; export it with times".into());
    }
    let clock = Clock {
        captured: options.captured,
        fallback,
        creation_times: creation_times(&log, &dumps),
    };
    let placed = clock.place(dumps);
    if let Some(at) = placed.assumed {
        summary.notes.push(format!("Ages are counted back from {at:.0}, since nothing says when they were shown; --at would."));
    }
    if options.captured.is_some() && placed.records.is_empty() && !log.spans.is_empty() {
        summary.notes.push(
            "--at dates dumps, and there is none; a log speaks only up to its last line.".into(),
        );
    }

    let logged = log.releases().last().map(|release| release.1).or(log.announced());
    note_other_releases(logged, &installed, &mut summary);
    let shown = logged.or(installed.last().copied());
    let header = Header {
        autoscaler: Autoscaler::Karpenter {
            version: version(shown, options.version, &mut summary),
        },
        coverage: is_unbroken(&log, &summary).then_some(Source::Log).into_iter().collect(),
        clockless: placed.clockless
            || placed.has_floating_events && !log.spans.is_empty()
            || log.quality.timeless > 0,
        unread,
        limits: options.limits,
        ..Header::default()
    };
    let builder =
        HistoryBuilder { header, log: &log, breaks: [gaps(&log), upgrades(&log)].concat() };
    let kept = pruning::rows_to_keep(
        &log.store,
        &placed.records,
        |rows| builder.build(rows, Vec::new()),
        weigh,
    );
    if kept.len() < log.store.rows.len() {
        summary.notes.push(format!(
            "All {} lines about nodes were judged. Timelines, findings and phase times cover only {} of them: the worst nodes, then the newest.",
            log.store.rows.len(),
            kept.len(),
        ));
    }
    let mut history = builder.build(&kept, placed.records).0;
    if dropped > 0 || kept.len() < log.store.rows.len() || !log.has_every_remark() {
        history.records.extend(log.repeats.missing_from(&history.records, fallback));
        history.records.sort_by_key(|record| record.at);
    }
    Ok(Reading { history, summary: Some(summary) })
}

/// What every part of the log has in common.
struct HistoryBuilder<'a> {
    header: Header,
    log: &'a Log,
    breaks: Vec<Record>,
}

impl HistoryBuilder<'_> {
    /// A history of these rows, and for each of its records the row that it came from.
    fn build(&self, rows: &[u32], dumped: Vec<Record>) -> (History, Vec<Option<u32>>) {
        let store = &self.log.store;
        let lines: Vec<_> =
            rows.iter().map(|&row| store.record(&store.rows[row as usize])).collect();
        let marker_lines = self.log.marker_lines(&lines);
        let unnumbered = |records: Vec<Record>| records.into_iter().map(|record| (record, None));
        let mut records: Vec<_> = unnumbered(self.breaks.clone())
            .chain(lines.into_iter().zip(rows.iter().copied().map(Some)))
            .chain(unnumbered(marker_lines))
            .chain(unnumbered(dumped))
            .collect();
        records.sort_by_key(|(record, _)| record.at);
        let (records, origins) = records.into_iter().unzip();
        (History { header: self.header.clone(), records }, origins)
    }
}

fn taken_by(
    captured: Option<Timestamp>,
    dumps: Vec<(String, Dump)>,
) -> Result<Vec<Dump>, EvidenceError> {
    let checked = dumps.into_iter().map(|(file, dump)| match (dump.latest, captured) {
        (Some(latest), Some(captured)) if captured < latest => {
            Err(EvidenceError::CapturedTooEarly { file, latest, captured })
        }
        _ => Ok(dump),
    });
    checked.collect()
}

/// When the log first shows each dumped claim being created or launched.
fn creation_times(log: &Log, dumps: &[Dump]) -> HashMap<String, Timestamp> {
    let store = &log.store;
    let dumped = dumps.iter().flat_map(|dump| &dump.objects).filter_map(claim_name);
    let mut wanted: HashSet<_> = dumped.filter_map(|name| store.names.get(name)).collect();
    let created = store.rows.iter().filter(|row| {
        matches!(store.fact(row), Some(Fact::Created { .. } | Fact::Launched { .. }))
            && row.claim.is_some_and(|claim| wanted.remove(&claim))
    });
    created
        .filter_map(|row| Some((store.names.resolve(row.claim?)?.to_owned(), row.at())))
        .collect()
}

fn note_log_quality(log: &Log, summary: &mut Summary) {
    let quality = &log.quality;
    if quality.timeless > 0 {
        summary.notes.push(format!(
            "No time could be read on {}, so durations are unreliable; export times as 2024-06-05T18:51:02Z.",
            count(quality.timeless, "log record"),
        ));
    }
    if quality.month_first {
        summary
            .notes
            .push("A date such as 6/5/2024 before a time in AM or PM is read month first.".into());
    }
    if quality.zoneless > 0 {
        summary.notes.push(format!(
            "The time has no zone on {}, and is taken as UTC.",
            count(quality.zoneless, "log record")
        ));
    }
}

fn note_other_releases(
    logged: Option<Version>,
    installed: &BTreeSet<Version>,
    summary: &mut Summary,
) {
    let Some(judged) = logged.or(installed.last().copied()) else { return };
    let others = installed.iter().filter(|release| **release != judged).map(Version::to_string);
    let others = others.collect::<Vec<_>>().join(" and ");
    match logged {
        _ if others.is_empty() => {}
        Some(_) => summary.notes.push(format!(
            "The log comes from {judged} and is judged as that, but the controller's Deployment or pod names {others}: \
             the log is from another time or cluster, or a rollout has not finished."
        )),
        None => summary.notes.push(format!(
            "The controller's Deployment and pods name {others} as well as {judged}, as in a rollout; the evidence is judged as {judged}."
        )),
    }
}

/// The evidence outranks what its owner believes.
fn version(
    shown: Option<Version>,
    stated: Option<Version>,
    summary: &mut Summary,
) -> Option<Version> {
    if let Some((shown, stated)) = shown.zip(stated).filter(|(shown, stated)| shown != stated) {
        summary
            .notes
            .push(format!("The evidence comes from {shown}, not {stated}, and is judged as that."));
    }
    shown.or(stated)
}

/// Whether nothing suggests that lines were filtered out or lost.
fn is_unbroken(log: &Log, summary: &Summary) -> bool {
    let quality = &log.quality;
    quality.has_routine_lines
        && !quality.partial
        && quality.timeless == 0
        && summary.unread_lines == 0
}

/// The stretches that lie between files.
fn gaps(log: &Log) -> Vec<Record> {
    let mut spans = log.spans.clone();
    spans.sort_by_key(|span| *span.start());
    let mut covered = None;
    let gaps = spans.iter().filter_map(|span| {
        let since = covered.replace(covered.unwrap_or(*span.end()).max(*span.end()))?;
        let event = Event::Gap { source: Source::Log, since };
        (since < *span.start()).then_some(Record { at: *span.start(), event })
    });
    gaps.collect()
}

fn upgrades(log: &Log) -> Vec<Record> {
    let releases = log.releases();
    let started = releases.iter().filter(|_| releases.len() > 1).map(|&(at, version)| {
        let replica = "controller".to_owned();
        Record {
            at,
            event: Event::Controller(ControllerEvent::Started { replica, version: Some(version) }),
        }
    });
    started.collect()
}

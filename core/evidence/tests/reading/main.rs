mod advice;
mod archives;
mod collections;
mod deletions;
mod dumps;
mod exports;
mod files;
mod joins;
mod judged;
mod long_logs;
mod properties;
mod quotes;
mod releases;
mod selectors;
mod snapshots;
mod watches;
mod wrappers;

use std::path::Path;

use jiff::Timestamp;
use plumbline_evidence::{Evidence, EvidenceError, Options, Summary};
use plumbline_history::{Event, History, LogLine};

const SPOT: &str = "spot-drains-before-replacement-v1.4/input.log";
const CONSOLE: &str = "drift-deletes-without-ready-replacement-v0.23/input.log";
const DELETING_CLAIM: &str = "deleting-nodeclaim-no-clock-v1.0/input.yaml";

fn sample(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name))
        .unwrap()
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn finish(evidence: Evidence, options: &Options) -> Result<(History, Summary), EvidenceError> {
    let reading = evidence.finish(options, |_| Vec::<(usize, ())>::new())?;
    Ok((reading.history, reading.summary.unwrap_or_default()))
}

fn read_files(files: &[&[u8]], options: &Options) -> Result<(History, Summary), EvidenceError> {
    let mut evidence = Evidence::default();
    files.iter().try_for_each(|file| evidence.add("paste", *file))?;
    finish(evidence, options)
}

fn try_read(bytes: impl AsRef<[u8]>) -> Result<(History, Summary), EvidenceError> {
    read_files(&[bytes.as_ref()], &Options::default())
}

/// The history of a text, every line of which must be understood.
#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> History {
    let (history, summary) = try_read(bytes).unwrap();
    assert_eq!(summary.first_unread, None);
    history
}

/// The lines that state a fact.
fn facts(history: &History) -> Vec<(Timestamp, LogLine)> {
    let facts = history.records.iter().filter_map(|record| match &record.event {
        Event::Log(line) if line.fact.is_some() => Some((record.at, (**line).clone())),
        _ => None,
    });
    facts.collect()
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

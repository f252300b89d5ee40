//! A failure as a short timeline of the objects concerned.

use jiff::Timestamp;
use plumbline_history::{Level, LogLine};
use plumbline_invariants::{Finding, Verdict};

use super::{Lane, Life, MarkKind, Timeline};
use crate::ScenarioReport;

const MOST_LIVES: usize = 4;
const MOST_PROOFS: usize = 12;
const MOST_CONTEXT: usize = 8;
const MOST_LOG_LINES: usize = 10;
/// One fault can break an invariant for every node of a fleet.
const MOST_PER_INVARIANT: usize = 3;

pub(crate) struct Story<'a> {
    /// Absent when the scenario failed with no finding, as by giving up a wait.
    pub finding: Option<&'a Finding>,
    /// How many more findings of this invariant are left untold.
    pub untold: usize,
    pub lanes: Vec<&'a Lane>,
    pub beats: Vec<Beat<'a>>,
    pub log: Vec<(Timestamp, String)>,
}

pub(crate) struct Beat<'a> {
    pub at: Timestamp,
    pub what: &'a str,
    pub role: Role,
    record: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The finding rests on it. The others are context.
    Proof,
    Mark(MarkKind),
    Milestone,
}

impl<'a> Story<'a> {
    /// Empty for a scenario that held.
    pub fn all(scenario: &'a ScenarioReport) -> Vec<Self> {
        let timeline = &scenario.timeline;
        let mut stories: Vec<Self> = Vec::new();
        for finding in scenario.problems() {
            let is_alike = |story: &&mut Self| {
                story.finding.is_some_and(|told| {
                    (&told.invariant, told.verdict) == (&finding.invariant, finding.verdict)
                })
            };
            match stories.iter_mut().filter(is_alike).nth(MOST_PER_INVARIANT - 1) {
                Some(last) => last.untold += 1,
                None if finding.verdict < scenario.verdict => stories.push(Self::aside(finding)),
                None => stories.push(Self::of_finding(timeline, finding)),
            }
        }
        if scenario.needs_attention()
            && scenario.problems().iter().all(|each| each.verdict < scenario.verdict)
        {
            let latest = last(timeline.lives.iter().collect(), MOST_LIVES);
            stories.insert(0, Self::tell(timeline, None, latest));
        }
        stories
    }

    /// A doubt beside a graver verdict is mostly its echo, so it gets no timeline of its own.
    fn aside(finding: &'a Finding) -> Self {
        Self {
            finding: Some(finding),
            untold: 0,
            lanes: Vec::new(),
            beats: Vec::new(),
            log: Vec::new(),
        }
    }

    fn of_finding(timeline: &'a Timeline, finding: &'a Finding) -> Self {
        let is_subject = |life: &&Life| finding.subjects.iter().any(|name| life.is_named(name));
        let lives = timeline.lives.iter().filter(is_subject).take(MOST_LIVES).collect();
        Self::tell(timeline, Some(finding), lives)
    }

    fn tell(timeline: &'a Timeline, finding: Option<&'a Finding>, lives: Vec<&'a Life>) -> Self {
        let evidence = finding.map_or(&[][..], |finding| &finding.evidence);
        let end = evidence.last().map_or(Timestamp::MAX, |last| last.at);
        let proofs = evidence.iter().map(|proof| Beat {
            at: proof.at,
            what: &proof.what,
            role: Role::Proof,
            record: proof.record,
        });
        let mut beats = first_and_last(proofs.collect(), MOST_PROOFS);
        let mut context = context(timeline, &lives);
        context.retain(|beat| beat.at <= end && evidence.iter().all(|e| e.record != beat.record));
        beats.extend(last(context, MOST_CONTEXT));
        beats.sort_by_key(|beat| (beat.at, beat.record));

        let mut lanes: Vec<_> = lives.iter().flat_map(|life| &life.lanes).collect();
        let log = log(timeline, &lanes, end);
        lanes.extend(timeline.workloads.iter().take(MOST_LIVES));
        Self { finding, untold: 0, lanes, beats, log }
    }

    /// What the broken invariant demands.
    pub fn statement(&self) -> Option<&'static str> {
        let name = &self.finding.filter(|each| each.verdict == Verdict::Violated)?.invariant;
        Some(plumbline_invariants::all().iter().find(|each| each.name == name)?.statement)
    }
}

fn context<'a>(timeline: &'a Timeline, lives: &[&'a Life]) -> Vec<Beat<'a>> {
    let beat = |at, record, what, role| Beat { at, what, role, record };
    let milestones = lives.iter().flat_map(|life| &life.milestones);
    let mut beats: Vec<_> = milestones
        .map(|(moment, what)| beat(moment.at, moment.record, what.as_str(), Role::Milestone))
        .chain(
            timeline
                .marks
                .iter()
                .map(|mark| beat(mark.at, mark.record, &mark.what, Role::Mark(mark.kind))),
        )
        .collect();
    beats.sort_by_key(|beat| (beat.at, beat.record));
    beats
}

/// The last lines that name one of the objects, or are errors about no object in particular.
fn log(timeline: &Timeline, lanes: &[&Lane], end: Timestamp) -> Vec<(Timestamp, String)> {
    let end = end.saturating_add(jiff::SignedDuration::from_secs(1)).unwrap_or(end);
    let is_relevant = |line: &LogLine| {
        let mut names = line.claim.iter().chain(&line.node).peekable();
        match names.peek() {
            Some(_) => names.any(|name| lanes.iter().any(|lane| lane.name == *name)),
            None => line.level >= Level::Warn || line.fact.is_some(),
        }
    };
    let lines = timeline.log.iter().filter(|(at, line)| *at <= end && is_relevant(line));
    let mut lines: Vec<_> = lines.map(|(at, line)| (*at, log_text(line))).collect();
    lines.dedup_by(|later, earlier| later.1 == earlier.1);
    last(lines, MOST_LOG_LINES)
}

fn log_text(line: &LogLine) -> String {
    let level = match line.level {
        Level::Debug => "DEBUG",
        Level::Info => "INFO",
        Level::Warn => "WARN",
        Level::Error => "ERROR",
    };
    let fields = [("claim", &line.claim), ("node", &line.node), ("error", &line.error)];
    let fields =
        fields.iter().filter_map(|(key, value)| Some(format!("  {key}={}", value.as_ref()?)));
    format!("{level} {}{}", line.message, fields.collect::<String>())
}

fn last<T>(mut items: Vec<T>, most: usize) -> Vec<T> {
    items.split_off(items.len().saturating_sub(most))
}

fn first_and_last<T>(mut items: Vec<T>, most: usize) -> Vec<T> {
    if items.len() > most {
        items.drain(most / 2..items.len() - most / 2);
    }
    items
}

//! A failure as a short timeline of the objects concerned.

use jiff::Timestamp;
use plumbline_history::{Level, LogLine};
use plumbline_invariants::{Finding, Verdict};

use super::{Lane, MarkKind, NodeLanes, Timeline};
use crate::ScenarioReport;

const MOST_NODES: usize = 4;
const MOST_EVIDENCE: usize = 12;
const MOST_CONTEXT: usize = 8;
const MOST_LOG_LINES: usize = 10;
/// One fault can break an invariant for every node of a fleet.
const MOST_PER_INVARIANT: usize = 3;

pub(crate) struct Excerpt<'a> {
    /// Absent when the scenario failed with no finding, as by giving up a wait.
    pub finding: Option<&'a Finding>,
    /// How many more findings of this invariant are left out.
    pub omitted: usize,
    pub lanes: Vec<&'a Lane>,
    pub entries: Vec<Entry<'a>>,
    pub log: Vec<(Timestamp, String)>,
}

pub(crate) struct Entry<'a> {
    pub at: Timestamp,
    pub what: &'a str,
    pub role: Role,
    record: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The finding rests on it. The others are context.
    Evidence,
    Mark(MarkKind),
    Milestone,
}

impl<'a> Excerpt<'a> {
    /// Empty for a scenario that held.
    pub fn all(scenario: &'a ScenarioReport) -> Vec<Self> {
        let timeline = &scenario.timeline;
        let mut excerpts: Vec<Self> = Vec::new();
        for finding in scenario.problems() {
            let is_alike = |excerpt: &&mut Self| {
                excerpt.finding.is_some_and(|shown| {
                    (&shown.invariant, shown.verdict) == (&finding.invariant, finding.verdict)
                })
            };
            match excerpts.iter_mut().filter(is_alike).nth(MOST_PER_INVARIANT - 1) {
                Some(last) => last.omitted += 1,
                None if finding.verdict < scenario.verdict => {
                    excerpts.push(Self::without_timeline(finding))
                }
                None => excerpts.push(Self::of_finding(timeline, finding)),
            }
        }
        if scenario.needs_attention()
            && scenario.problems().iter().all(|each| each.verdict < scenario.verdict)
        {
            let latest = last(timeline.nodes.iter().collect(), MOST_NODES);
            excerpts.insert(0, Self::new(timeline, None, latest));
        }
        excerpts
    }

    /// An inconclusive finding beside a worse verdict mostly follows from it, so it gets no
    /// timeline of its own.
    fn without_timeline(finding: &'a Finding) -> Self {
        Self {
            finding: Some(finding),
            omitted: 0,
            lanes: Vec::new(),
            entries: Vec::new(),
            log: Vec::new(),
        }
    }

    fn of_finding(timeline: &'a Timeline, finding: &'a Finding) -> Self {
        let is_subject =
            |node: &&NodeLanes| finding.subjects.iter().any(|name| node.is_named(name));
        let nodes = timeline.nodes.iter().filter(is_subject).take(MOST_NODES).collect();
        Self::new(timeline, Some(finding), nodes)
    }

    fn new(
        timeline: &'a Timeline,
        finding: Option<&'a Finding>,
        nodes: Vec<&'a NodeLanes>,
    ) -> Self {
        let evidence = finding.map_or(&[][..], |finding| &finding.evidence);
        let end = evidence.last().map_or(Timestamp::MAX, |last| last.at);
        let proofs = evidence.iter().map(|proof| Entry {
            at: proof.at,
            what: &proof.what,
            role: Role::Evidence,
            record: proof.record,
        });
        let mut entries = first_and_last(proofs.collect(), MOST_EVIDENCE);
        let mut context = context(timeline, &nodes);
        context
            .retain(|entry| entry.at <= end && evidence.iter().all(|e| e.record != entry.record));
        entries.extend(last(context, MOST_CONTEXT));
        entries.sort_by_key(|entry| (entry.at, entry.record));

        let mut lanes: Vec<_> = nodes.iter().flat_map(|node| &node.lanes).collect();
        let log = log(timeline, &lanes, end);
        lanes.extend(timeline.workloads.iter().take(MOST_NODES));
        Self { finding, omitted: 0, lanes, entries, log }
    }

    /// What the broken invariant demands.
    pub fn statement(&self) -> Option<&'static str> {
        let name = &self.finding.filter(|each| each.verdict == Verdict::Violated)?.invariant;
        Some(plumbline_invariants::all().iter().find(|each| each.name == name)?.statement)
    }
}

fn context<'a>(timeline: &'a Timeline, nodes: &[&'a NodeLanes]) -> Vec<Entry<'a>> {
    let entry = |at, record, what, role| Entry { at, what, role, record };
    let milestones = nodes.iter().flat_map(|node| &node.milestones);
    let mut entries: Vec<_> = milestones
        .map(|(moment, what)| entry(moment.at, moment.record, what.as_str(), Role::Milestone))
        .chain(
            timeline
                .marks
                .iter()
                .map(|mark| entry(mark.at, mark.record, &mark.what, Role::Mark(mark.kind))),
        )
        .collect();
    entries.sort_by_key(|entry| (entry.at, entry.record));
    entries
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
    let level: &str = line.level.into();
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

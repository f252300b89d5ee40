//! What a report shows of a history: lanes of states, marked moments and log lines.

mod excerpt;
mod lanes;
mod parts;

use jiff::Timestamp;
use plumbline_history::{
    Autoscaler, ControllerEvent, Event, FaultEvent, History, Level, LogLine, Record, Script,
    Version,
};
use plumbline_invariants::{analysis::IndexedHistory, describe};

pub(crate) use excerpt::{Excerpt, Role};
pub(crate) use lanes::{Lane, LaneKind, NodeLanes, Segment, StateClass};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Timeline {
    pub nodes: Vec<NodeLanes>,
    pub workloads: Vec<Lane>,
    pub marks: Vec<Mark>,
    /// The release that ran first, if it is not the one under test.
    pub upgraded_from: Option<Version>,
    /// How often the harness itself did not get to run.
    stalls: usize,
    /// Kept only for a scenario that did not hold.
    log: Vec<(Timestamp, LogLine)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mark {
    pub at: Timestamp,
    pub record: usize,
    pub kind: MarkKind,
    pub what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum MarkKind {
    Step,
    /// Injected, or a fault of the recording itself.
    Fault,
}

impl Timeline {
    pub fn of(history: &IndexedHistory) -> Self {
        let nodes = history.timelines.iter().filter(|it| !it.event_only);
        let stalls = history.all.outages.iter().filter(|it| matches!(it.value, Event::Stall(_)));
        let first_release = history.records.iter().find_map(|record| match record.event {
            Event::Controller(ControllerEvent::Started { version, .. }) => version,
            _ => None,
        });
        let is_upgraded = |first: &Version| matches!(history.header.autoscaler, Autoscaler::Karpenter { version: Some(it) } if it != *first);
        Self {
            upgraded_from: first_release.filter(is_upgraded),
            nodes: nodes.map(|timeline| lanes::of_node(history, timeline)).collect(),
            workloads: lanes::of_workloads(history),
            marks: history.records.iter().enumerate().filter_map(mark).collect(),
            stalls: stalls.count(),
            log: Vec::new(),
        }
    }

    pub fn stall_warning(&self) -> Option<String> {
        let times = crate::text::count(self.stalls, "time");
        (self.stalls > 0)
            .then(|| format!("The machine stalled {times}, so it was starved or asleep."))
    }

    pub fn keep_log(&mut self, history: &History) {
        let is_relevant = |line: &LogLine| line.level > Level::Debug || line.fact.is_some();
        let lines = history.records.iter().filter_map(|record| match &record.event {
            Event::Log(line) if is_relevant(line) => Some((record.at, (**line).clone())),
            _ => None,
        });
        self.log = lines.collect();
    }
}

fn mark((index, record): (usize, &Record)) -> Option<Mark> {
    let (kind, what) = match &record.event {
        Event::Script(Script::Step(step)) => (MarkKind::Step, step.clone()),
        Event::Script(Script::Delete { .. } | Script::Backdate { .. } | Script::Settled) => {
            (MarkKind::Step, describe(record))
        }
        Event::Script(Script::Act(_))
        | Event::Fault(FaultEvent::Injected { .. } | FaultEvent::Healed { .. })
        | Event::Controller(ControllerEvent::Crashed { .. })
        | Event::Gap { .. } => (MarkKind::Fault, describe(record)),
        _ => return None,
    };
    Some(Mark { at: record.at, record: index, kind, what })
}

//! What a report shows of a history: lanes of states, marked moments and log lines.

mod lanes;
mod story;

use jiff::Timestamp;
use plumbline_history::{
    ControllerEvent, Event, FaultEvent, History, Level, Lifecycles, LogLine, Record, Script,
};
use plumbline_invariants::describe;

pub(crate) use lanes::{Lane, LaneKind, Life, Segment, Tone};
pub(crate) use story::{Role, Story};

use crate::timings::Downtimes;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Timeline {
    pub lives: Vec<Life>,
    pub workloads: Vec<Lane>,
    pub marks: Vec<Mark>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkKind {
    Step,
    /// Injected, or a fault of the recording itself.
    Fault,
}

impl Timeline {
    pub fn of(history: &History, lives: &Lifecycles, downtimes: &Downtimes) -> Self {
        let end = history.records.last().map_or(Timestamp::MIN, |record| record.at);
        Self {
            lives: lanes::of_lives(history, lives, end),
            workloads: lanes::of_workloads(downtimes, end),
            marks: history.records.iter().enumerate().filter_map(mark).collect(),
            stalls: history
                .records
                .iter()
                .filter(|each| matches!(each.event, Event::Stall(_)))
                .count(),
            log: Vec::new(),
        }
    }

    pub fn stall_warning(&self) -> Option<String> {
        let times = crate::text::count(self.stalls, "time");
        (self.stalls > 0)
            .then(|| format!("The machine stalled {times}, so it was starved or asleep."))
    }

    pub fn keep_log(&mut self, history: &History) {
        let is_telling = |line: &LogLine| line.level > Level::Debug || line.fact.is_some();
        let lines = history.records.iter().filter_map(|record| match &record.event {
            Event::Log(line) if is_telling(line) => Some((record.at, (**line).clone())),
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

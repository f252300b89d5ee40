//! Graceful disruptions. No object links a replacement to its candidate, so the log does that, and
//! taints and events stand in where it is silent.

use foldhash::{HashMap, HashSet};
use jiff::SignedDuration;
use plumbline_history::*;

use super::{IndexedHistory, NodeTimeline, Seen, timelines::Timelines};
use crate::time::*;

/// How long after a decision its taints and claims may come.
const START_UP: SignedDuration = secs(30);

pub struct Disruption {
    pub start: Moment,
    pub reason: Option<DisruptionReason>,
    /// How many nodes it picked.
    pub candidates: usize,
    /// Indices into [`super::IndexedHistory::timelines`].
    pub replacements: Vec<usize>,
    /// How many replacements it must wait for.
    pub required: usize,
    /// Some of `replacements` may belong to commands that began with it.
    pub shares_replacements: bool,
    pub failed: Option<Moment>,
    pub succeeded: Option<Moment>,
}

impl Disruption {
    fn new(start: Moment, reason: Option<DisruptionReason>) -> Self {
        Self {
            start,
            reason,
            candidates: 1,
            replacements: Vec::new(),
            required: 0,
            shares_replacements: false,
            failed: None,
            succeeded: None,
        }
    }
}

/// Also adds to each timeline the commands that picked its node.
pub fn reconstruct<'h>(
    lines: &[Seen<'h, LogLine>],
    timelines: &mut Timelines<'h>,
) -> Vec<Disruption> {
    let mut log = LogReader::default();
    lines.iter().for_each(|line| log.read(*line, timelines));
    let mut commands = log.commands;
    let announced = announced_replacements(&timelines.all);
    for index in 0..timelines.all.len() {
        for pick in unlogged_picks(&timelines.all[index], &commands) {
            timelines.all[index].commands.push(commands.len());
            commands.push(from_objects(pick, &timelines.all[index], &announced));
        }
        timelines.all[index].commands.sort_by_key(|&command| commands[command].start);
    }
    commands
}

#[derive(Default)]
struct LogReader<'h> {
    commands: Vec<Disruption>,
    by_id: HashMap<&'h str, usize>,
    by_reconcile: HashMap<&'h str, Vec<usize>>,
}

impl<'h> LogReader<'h> {
    fn read(&mut self, line: Seen<'h, LogLine>, timelines: &mut Timelines<'h>) {
        match &line.value.fact {
            Some(Fact::Decided(command)) => self.decide(line, command, timelines),
            Some(Fact::Created { replacement: true } | Fact::Launched { replacement: true }) => {
                if let Some(timeline) =
                    timelines.find(line.claim.as_deref(), line.node.as_deref(), line.at)
                {
                    self.pair(&line, timeline);
                }
            }
            Some(Fact::CommandFailed { id, candidates }) => {
                let by_candidate = || match candidates.first() {
                    Some(it) => timelines.all[find(timelines, it, line)?].commands.last().copied(),
                    // Only releases that run one command at a time name nothing.
                    None if id.is_none() => self.commands.len().checked_sub(1),
                    None => None,
                };
                if let Some(index) = self.with_id(id.as_deref()).or_else(by_candidate) {
                    self.commands[index].failed.get_or_insert(line.moment());
                }
            }
            Some(Fact::CommandSucceeded { id }) => {
                // From v1.6 the line has no id, and names a candidate.
                let by_candidate = || {
                    let candidate =
                        timelines.find(line.claim.as_deref(), line.node.as_deref(), line.at)?;
                    timelines.all[candidate].commands.last().copied()
                };
                if let Some(index) = self.with_id(id.as_deref()).or_else(by_candidate) {
                    self.commands[index].succeeded.get_or_insert(line.moment());
                }
            }
            _ => {}
        }
    }

    fn with_id(&self, id: Option<&str>) -> Option<usize> {
        self.by_id.get(id?).copied()
    }

    fn decide(
        &mut self,
        line: Seen<'h, LogLine>,
        command: &'h Command,
        timelines: &mut Timelines<'h>,
    ) {
        let index = self.commands.len();
        if command.id.as_deref().is_some_and(|id| *self.by_id.entry(id).or_insert(index) != index) {
            return;
        }
        let candidates: Vec<_> =
            command.candidates.iter().filter_map(|it| find(timelines, it, line)).collect();
        candidates.iter().for_each(|&timeline| timelines.all[timeline].commands.push(index));
        if let Some(id) = &line.value.reconcile_id {
            self.by_reconcile.entry(id).or_default().push(index);
        }
        let (required, candidates) = (command.replacements as usize, command.candidates.len());
        self.commands.push(Disruption {
            required,
            candidates,
            ..Disruption::new(line.moment(), command.reason)
        });
    }

    fn pair(&mut self, line: &LogLine, replacement: usize) {
        let latest = self.commands.len().checked_sub(1);
        let owners = match line.reconcile_id.as_deref() {
            Some(id) => self.by_reconcile.get(id).map_or(&[][..], Vec::as_slice),
            None => latest.as_slice(),
        };
        for &owner in owners {
            let command = &mut self.commands[owner];
            command.shares_replacements |= owners.len() > 1;
            if command.required > 0 && !command.replacements.contains(&replacement) {
                command.replacements.push(replacement);
            }
        }
    }
}

fn find(timelines: &Timelines, candidate: &Candidate, line: Seen<LogLine>) -> Option<usize> {
    timelines.find(candidate.claim.as_deref(), Some(&candidate.node), line.at)
}

/// Only a command taints a Node that is not deleting.
fn unlogged_picks(timeline: &NodeTimeline, commands: &[Disruption]) -> Vec<Moment> {
    let is_tainted = |node: &Node| node.has_taint(keys::DISRUPTED_TAINT);
    let is_logged = |pick: &Moment| {
        let window = Span::new(pick.at.minus(START_UP), pick.at.plus(SKEW));
        timeline.commands.iter().any(|&command| window.contains(commands[command].start.at))
    };
    let pairs = timeline.node.states.windows(2);
    pairs
        .filter(|pair| {
            !is_tainted(&pair[0]) && is_tainted(&pair[1]) && pair[1].meta.deleting.is_none()
        })
        .map(|pair| pair[1].moment())
        .filter(|pick| !is_logged(pick))
        .collect()
}

/// The claims that an event calls a replacement, in order of creation.
fn announced_replacements(timelines: &[NodeTimeline]) -> Vec<(Moment, usize)> {
    let is_announced = |timeline: &NodeTimeline| {
        timeline.events.iter().any(|it| it.reason == "DisruptionLaunching")
    };
    let announced = timelines.iter().enumerate().filter(|(_, timeline)| is_announced(timeline));
    let mut created: Vec<_> = announced
        .filter_map(|(index, timeline)| Some((timeline.reached(Milestone::Created)?, index)))
        .collect();
    created.sort_unstable();
    created
}

/// The claims created right after the taint may be this command's or a neighbour's, and a command
/// that needs none deletes at once. So one is required only if the candidate outlived its creation.
fn from_objects(
    pick: Moment,
    timeline: &NodeTimeline,
    announced: &[(Moment, usize)],
) -> Disruption {
    let deleted = timeline.claim_deleted();
    let replacements: Vec<_> = announced
        [announced.partition_point(|it| it.0.at < pick.at.minus(SKEW))..]
        .iter()
        .take_while(|(created, _)| created.at <= pick.at.plus(SKEW))
        .filter(|(created, _)| deleted.is_none_or(|deleted| created.at.plus(SKEW) < deleted.at))
        .map(|&(_, replacement)| replacement)
        .collect();
    Disruption {
        required: replacements.len().min(1),
        shares_replacements: true,
        replacements,
        ..Disruption::new(pick, condition_reason(timeline, pick))
    }
}

/// In v1.2 and v1.3.0 only the condition's message holds the reason.
fn condition_reason(timeline: &NodeTimeline, pick: Moment) -> Option<DisruptionReason> {
    let states = timeline.claim.during(Span::around(pick.at));
    let condition = states
        .iter()
        .rev()
        .find_map(|it| it.value.conditions.get(Conditions::DISRUPTION_REASON))?;
    [&condition.message, &condition.reason].into_iter().find_map(|text| match text.as_str() {
        "Drifted" => Some(DisruptionReason::Drifted),
        "Empty" => Some(DisruptionReason::Empty),
        "Underutilized" => Some(DisruptionReason::Underutilized),
        _ => None,
    })
}

impl<'h> IndexedHistory<'h> {
    pub fn commands_of(
        &self,
        timeline: &NodeTimeline,
    ) -> impl DoubleEndedIterator<Item = &Disruption> {
        timeline.commands.iter().map(|&index| &self.commands[index])
    }

    pub fn replacements(&self, command: &Disruption) -> impl Iterator<Item = &NodeTimeline<'h>> {
        command.replacements.iter().map(|&index| &self.timelines[index])
    }

    /// When a command could no longer succeed: it said so, a replacement went without having been
    /// initialized, or the controller stopped.
    pub fn failure_of(&self, command: &Disruption) -> Option<Moment> {
        let uninitialized =
            self.replacements(command).filter(|new| new.reached(Milestone::Initialized).is_none());
        let lost = uninitialized
            .filter_map(|new| new.claim.gone)
            .filter(|_| !command.shares_replacements || command.replacements.len() == 1);
        let stop = self.clock.stop_during(Span::until(command.start.at, None));
        let stop = stop.filter(|&stop| !self.is_watch() || self.was_last_replica(stop));
        lost.chain(command.failed).chain(stop).min()
    }

    /// Any other that ends may be the standby, which holds no command.
    fn was_last_replica(&self, stop: Moment) -> bool {
        let mut running = HashSet::default();
        for event in self.all.controller.iter().take_while(|it| it.record <= stop.record) {
            match event.value {
                ControllerEvent::Started { replica, .. } => _ = running.insert(replica),
                ControllerEvent::Stopped { replica } | ControllerEvent::Crashed { replica, .. } => {
                    running.remove(replica);
                }
                ControllerEvent::Usage { .. } => {}
            }
        }
        running.is_empty()
    }
}

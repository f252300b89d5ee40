//! Graceful disruptions. No object links a replacement to its candidate, so the log does that, and
//! taints and events stand in where it is silent.

use std::cell::OnceCell;

use foldhash::HashMap;
use jiff::SignedDuration;
use plumbline_history::*;

use super::{Case, Life, Seen, lives::Lives};
use crate::time::*;

/// How long after a decision its taints and claims may come.
const START_UP: SignedDuration = secs(30);

pub struct Disruption {
    pub start: Moment,
    pub reason: Option<DisruptionReason>,
    /// Indices into [`super::Case::lives`].
    pub replacements: Vec<usize>,
    /// How many replacements it must wait for.
    pub owed: usize,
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
            replacements: Vec::new(),
            owed: 0,
            shares_replacements: false,
            failed: None,
            succeeded: None,
        }
    }
}

/// Also tells each life which commands picked it.
pub fn reconstruct<'h>(lines: &[Seen<'h, LogLine>], lives: &mut Lives<'h>) -> Vec<Disruption> {
    let mut log = LogReader::default();
    lines.iter().for_each(|line| log.read(*line, lives));
    let mut commands = log.commands;
    let announced = OnceCell::new();
    for index in 0..lives.all.len() {
        for pick in unlogged_picks(&lives.all[index], &commands) {
            let announced = announced.get_or_init(|| announced_replacements(&lives.all));
            lives.all[index].commands.push(commands.len());
            commands.push(from_objects(pick, &lives.all[index], announced));
        }
        lives.all[index].commands.sort_by_key(|&command| commands[command].start);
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
    fn read(&mut self, line: Seen<'h, LogLine>, lives: &mut Lives<'h>) {
        match &line.value.fact {
            Some(Fact::Decided(command)) => self.decide(line, command, lives),
            Some(Fact::Created { replacement: true } | Fact::Launched { replacement: true }) => {
                if let Some(life) =
                    lives.names.find(line.claim.as_deref(), line.node.as_deref(), line.at)
                {
                    self.pair(&line, life);
                }
            }
            Some(Fact::CommandFailed { id, candidates }) => {
                let by_candidate = || match candidates.first() {
                    Some(it) => lives.all[find(lives, it, line)?].commands.last().copied(),
                    // Only releases that run one command at a time name nothing.
                    None if id.is_none() => self.commands.len().checked_sub(1),
                    None => None,
                };
                if let Some(index) = self.with_id(id.as_deref()).or_else(by_candidate) {
                    self.commands[index].failed.get_or_insert(line.moment());
                }
            }
            Some(Fact::CommandSucceeded { id }) => {
                if let Some(index) = self.with_id(id.as_deref()) {
                    self.commands[index].succeeded.get_or_insert(line.moment());
                }
            }
            _ => {}
        }
    }

    fn with_id(&self, id: Option<&str>) -> Option<usize> {
        self.by_id.get(id?).copied()
    }

    fn decide(&mut self, line: Seen<'h, LogLine>, command: &'h Command, lives: &mut Lives<'h>) {
        let index = self.commands.len();
        if command.id.as_deref().is_some_and(|id| *self.by_id.entry(id).or_insert(index) != index) {
            return;
        }
        let candidates: Vec<_> =
            command.candidates.iter().filter_map(|it| find(lives, it, line)).collect();
        candidates.iter().for_each(|&life| lives.all[life].commands.push(index));
        if let Some(id) = &line.value.reconcile_id {
            self.by_reconcile.entry(id).or_default().push(index);
        }
        let owed = command.replacements as usize;
        self.commands.push(Disruption { owed, ..Disruption::new(line.moment(), command.reason) });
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
            if command.owed > 0 && !command.replacements.contains(&replacement) {
                command.replacements.push(replacement);
            }
        }
    }
}

fn find(lives: &Lives, candidate: &Candidate, line: Seen<LogLine>) -> Option<usize> {
    lives.names.find(candidate.claim.as_deref(), Some(&candidate.node), line.at)
}

/// Only a command taints a Node that is not deleting.
fn unlogged_picks(life: &Life, commands: &[Disruption]) -> Vec<Moment> {
    let is_tainted = |node: &Node| node.has_taint(keys::DISRUPTED_TAINT);
    let is_logged = |pick: &Moment| {
        let window = Span::new(pick.at.minus(START_UP), pick.at.plus(SKEW));
        life.commands.iter().any(|&command| window.contains(commands[command].start.at))
    };
    let pairs = life.node.states.windows(2);
    pairs
        .filter(|pair| {
            !is_tainted(&pair[0]) && is_tainted(&pair[1]) && pair[1].meta.deleting.is_none()
        })
        .map(|pair| pair[1].moment())
        .filter(|pick| !is_logged(pick))
        .collect()
}

/// The claims that an event calls a replacement, in order of creation.
fn announced_replacements(lives: &[Life]) -> Vec<(Moment, usize)> {
    let is_announced =
        |life: &Life| life.events.iter().any(|it| it.reason == "DisruptionLaunching");
    let announced = lives.iter().enumerate().filter(|(_, life)| is_announced(life));
    let mut created: Vec<_> = announced
        .filter_map(|(index, life)| Some((life.reached(Milestone::Created)?, index)))
        .collect();
    created.sort_unstable();
    created
}

/// The claims created right after the taint may be this command's or a neighbour's, and a command
/// that owes nothing deletes at once. So one is owed only if the candidate outlived its creation.
fn from_objects(pick: Moment, life: &Life, announced: &[(Moment, usize)]) -> Disruption {
    let deleted = life.claim_deleted();
    let replacements: Vec<_> = announced
        [announced.partition_point(|it| it.0.at < pick.at.minus(SKEW))..]
        .iter()
        .take_while(|(created, _)| created.at <= pick.at.plus(SKEW))
        .filter(|(created, _)| deleted.is_none_or(|deleted| created.at.plus(SKEW) < deleted.at))
        .map(|&(_, replacement)| replacement)
        .collect();
    Disruption {
        owed: replacements.len().min(1),
        shares_replacements: true,
        replacements,
        ..Disruption::new(pick, stated_reason(life, pick))
    }
}

/// In v1.2 and v1.3.0 only the condition's message holds the reason.
fn stated_reason(life: &Life, pick: Moment) -> Option<DisruptionReason> {
    let states = life.claim.during(Span::around(pick.at));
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

impl<'h> Case<'h> {
    pub fn commands_of(&self, life: &Life) -> impl DoubleEndedIterator<Item = &Disruption> {
        life.commands.iter().map(|&index| &self.commands[index])
    }

    pub fn replacements(&self, command: &Disruption) -> impl Iterator<Item = &Life<'h>> {
        command.replacements.iter().map(|&index| &self.lives[index])
    }

    /// When a command could no longer succeed: it said so, a replacement went without having been
    /// initialized, or the controller stopped.
    pub fn failure_of(&self, command: &Disruption) -> Option<Moment> {
        let stillborn =
            self.replacements(command).filter(|new| new.reached(Milestone::Initialized).is_none());
        let lost = stillborn
            .filter_map(|new| new.claim.gone)
            .filter(|_| !command.shares_replacements || command.replacements.len() == 1);
        let stop = self.clock.stop_during(Span::until(command.start.at, None));
        lost.chain(command.failed).chain(stop).min()
    }
}

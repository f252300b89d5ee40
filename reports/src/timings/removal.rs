//! Why and when it was decided that a node should go.

use std::{collections::HashMap, fmt};

use jiff::Timestamp;
use plumbline_history::{
    Action, Claim, Command, Conditions, DisruptionReason, Event, Fact, History, InstanceId,
    Interruption, Kind, Lifecycle, LogLine, Notice, QueueEvent, Record, Script,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Removal {
    Drifted,
    Empty,
    Underutilized,
    Expired,
    SpotInterruption,
    ScheduledChange,
    InstanceStopped,
    Interrupted,
    Unhealthy,
    TimedOut,
    LaunchFailed,
    Collected,
    DeletedByScenario,
}

impl fmt::Display for Removal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Drifted => "it had drifted",
            Self::Empty => "it was empty",
            Self::Underutilized => "it was underutilized",
            Self::Expired => "it had expired",
            Self::SpotInterruption => "EC2 reclaimed the spot instance",
            Self::ScheduledChange => "AWS scheduled maintenance",
            Self::InstanceStopped => "its instance was stopped or terminated",
            Self::Interrupted => "it was interrupted",
            Self::Unhealthy => "it was unhealthy",
            Self::TimedOut => "it did not launch or register in time",
            Self::LaunchFailed => "its launch failed",
            Self::Collected => "its instance or its claim had vanished",
            Self::DeletedByScenario => "the scenario deleted it",
        })
    }
}

/// A logged decision to disrupt.
pub(super) struct Decision<'a> {
    pub at: Timestamp,
    pub replacements_wanted: usize,
    /// The claims made for it, as far as the log names them.
    pub replacements: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) struct Warning {
    pub at: Timestamp,
    pub is_spot: bool,
}

/// Keyed by the name of a claim, a Node or an instance.
#[derive(Default)]
pub(super) struct Causes<'a> {
    reasons: HashMap<&'a str, Vec<(Timestamp, Removal)>>,
    decisions: Vec<Decision<'a>>,
    decided: HashMap<&'a str, Vec<usize>>,
    warnings: HashMap<&'a str, Warning>,
}

impl<'a> Causes<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut causes = Self::default();
        history.records.iter().for_each(|record| causes.apply(record));
        causes
    }

    /// The last reason given before the deletion, or else the first after it: a line of the log
    /// can arrive after the write that it announces.
    pub fn removal(
        &self,
        life: &Lifecycle,
        born: Timestamp,
        deleted: Timestamp,
    ) -> Option<Removal> {
        let mut reasons: Vec<_> =
            about(&self.reasons, life).filter(|(at, _)| *at >= born).collect();
        reasons.sort_by_key(|(at, _)| *at);
        let before = reasons.iter().rfind(|(at, _)| *at <= deleted);
        before.or(reasons.first()).map(|(_, removal)| *removal)
    }

    pub fn last_decision(&self, life: &Lifecycle, by: Timestamp) -> Option<&Decision<'a>> {
        let decisions = about(&self.decided, life).map(|&index| &self.decisions[index]);
        decisions.filter(|decision| decision.at <= by).max_by_key(|decision| decision.at)
    }

    pub fn warning(&self, life: &Lifecycle) -> Option<Warning> {
        self.warnings.get(life.instance.as_ref()?.0.as_str()).copied()
    }

    fn apply(&mut self, Record { at, event }: &'a Record) {
        match event {
            Event::Log(line) => self.apply_log(line, *at),
            Event::Claim(change) => {
                if let Some(removal) = disruption_reason(change.object()) {
                    self.give(&change.object().meta.name, *at, removal);
                }
            }
            Event::Queue(QueueEvent::Sent { notice, .. }) => self.apply_notice(notice, *at),
            Event::Script(Script::Delete { kind: Kind::Claim | Kind::Node, name }) => {
                self.give(name, *at, Removal::DeletedByScenario);
            }
            Event::Script(Script::Act(
                Action::StopInstance(InstanceId(id)) | Action::TerminateInstance(InstanceId(id)),
            )) => self.give(id, *at, Removal::InstanceStopped),
            _ => {}
        }
    }

    fn apply_notice(&mut self, notice: &'a Notice, at: Timestamp) {
        let removal = match notice {
            Notice::SpotWarning(_) => Removal::SpotInterruption,
            Notice::ScheduledChange(_) => Removal::ScheduledChange,
            _ => return,
        };
        for InstanceId(id) in notice.instances() {
            let is_spot = removal == Removal::SpotInterruption;
            self.warnings.entry(id).or_insert(Warning { at, is_spot });
            self.give(id, at, removal);
        }
    }

    fn apply_log(&mut self, line: &'a LogLine, at: Timestamp) {
        let Some(fact) = &line.fact else { return };
        let name = line.claim.as_deref().or(line.node.as_deref());
        match (fact, name, logged_reason(fact)) {
            (Fact::Decided(command), ..) => self.decide(command, at),
            (Fact::Created { replacement: true }, Some(claim), _) => {
                let is_short =
                    |each: &&mut Decision| each.replacements.len() < each.replacements_wanted;
                if let Some(decision) = self.decisions.iter_mut().rfind(is_short) {
                    decision.replacements.push(claim);
                }
            }
            (_, Some(name), Some(removal)) => self.give(name, at, removal),
            _ => {}
        }
    }

    fn decide(&mut self, command: &'a Command, at: Timestamp) {
        for candidate in &command.candidates {
            let name = candidate.claim.as_ref().unwrap_or(&candidate.node);
            self.decided.entry(name).or_default().push(self.decisions.len());
            if let Some(reason) = command.reason {
                self.give(name, at, reason.into());
            }
        }
        let replacements_wanted = command.replacements as usize;
        self.decisions.push(Decision { at, replacements_wanted, replacements: Vec::new() });
    }

    fn give(&mut self, name: &'a str, at: Timestamp, removal: Removal) {
        self.reasons.entry(name).or_default().push((at, removal));
    }
}

fn about<'a, T>(index: &'a HashMap<&str, Vec<T>>, life: &Lifecycle) -> impl Iterator<Item = &'a T> {
    life.names().filter_map(|name| index.get(name)).flatten()
}

fn logged_reason(fact: &Fact) -> Option<Removal> {
    Some(match fact {
        Fact::Expired => Removal::Expired,
        Fact::Interrupted(Interruption::Spot) => Removal::SpotInterruption,
        Fact::Interrupted(Interruption::ScheduledChange) => Removal::ScheduledChange,
        Fact::Interrupted(Interruption::StateChange) => Removal::InstanceStopped,
        Fact::Interrupted(Interruption::Other) => Removal::Interrupted,
        Fact::Interrupted(Interruption::StatusCheck) | Fact::Unhealthy => Removal::Unhealthy,
        Fact::TimedOut => Removal::TimedOut,
        Fact::LaunchFailed => Removal::LaunchFailed,
        Fact::ClaimCollected | Fact::InstanceCollected => Removal::Collected,
        _ => return None,
    })
}

fn disruption_reason(claim: &Claim) -> Option<Removal> {
    match claim.conditions.get(Conditions::DISRUPTION_REASON)?.reason.as_str() {
        "Drifted" => Some(Removal::Drifted),
        "Empty" => Some(Removal::Empty),
        "Underutilized" => Some(Removal::Underutilized),
        _ => None,
    }
}

impl From<DisruptionReason> for Removal {
    fn from(reason: DisruptionReason) -> Self {
        match reason {
            DisruptionReason::Drifted => Self::Drifted,
            DisruptionReason::Empty => Self::Empty,
            DisruptionReason::Underutilized => Self::Underutilized,
            DisruptionReason::Expired => Self::Expired,
        }
    }
}

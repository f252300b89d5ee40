//! The reason that was given for the removal of a node.

use std::fmt;

use jiff::Timestamp;
use plumbline_history::{
    Action, Claim, Conditions, DisruptionReason, Fact, Interruption, Notice, Script,
};
use plumbline_invariants::analysis::{IndexedHistory, NodeTimeline};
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

impl Removal {
    /// The last reason given before the deletion, or else the first after it: a line of the log
    /// can arrive after the write that it announces.
    pub(super) fn of(
        history: &IndexedHistory,
        timeline: &NodeTimeline,
        created: Timestamp,
        deleted: Timestamp,
    ) -> Option<Self> {
        let NodeTimeline { lines, claim, notices, script, .. } = timeline;
        let mut reasons: Vec<_> = (history
            .commands_of(timeline)
            .map(|it| (it.start, it.reason.map(Self::from))))
        .chain(lines.iter().map(|it| (it.moment(), it.fact.as_ref().and_then(logged_reason))))
        .chain(claim.states.iter().map(|it| (it.moment(), disruption_reason(it))))
        .chain(notices.iter().map(|it| (it.moment(), notice_reason(it))))
        .chain(script.iter().map(|it| (it.moment(), scripted_reason(it))))
        .filter_map(|(moment, reason)| Some((moment, reason?)))
        .filter(|(moment, _)| moment.at >= created)
        .collect();
        reasons.sort_by_key(|(moment, _)| *moment);
        let before = reasons.iter().rfind(|(moment, _)| moment.at <= deleted);
        before.or(reasons.first()).map(|(_, removal)| *removal)
    }
}

/// Only for a notice that warns ahead of time.
pub(super) fn notice_reason(notice: &Notice) -> Option<Removal> {
    match notice {
        Notice::SpotWarning(_) => Some(Removal::SpotInterruption),
        Notice::ScheduledChange(_) => Some(Removal::ScheduledChange),
        _ => None,
    }
}

fn scripted_reason(step: &Script) -> Option<Removal> {
    match step {
        Script::Delete { .. } => Some(Removal::DeletedByScenario),
        Script::Act(Action::StopInstance(_) | Action::TerminateInstance(_)) => {
            Some(Removal::InstanceStopped)
        }
        _ => None,
    }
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

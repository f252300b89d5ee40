use serde::{Deserialize, Serialize};

use crate::{DisruptionReason, LogDetails};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Level {
    Debug,
    #[default]
    Info,
    Warn,
    Error,
}

/// A line of the controller's log, in the same terms whatever release wrote it. The log drops and
/// repeats lines under load, and a line comes before the write that it announces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LogLine {
    /// It came without a time, so its record's is only that of a neighbour.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untimed: bool,
    pub level: Level,
    pub message: String,
    /// The controller that wrote it, such as `nodeclaim.lifecycle`.
    pub controller: Option<String>,
    pub reconcile_id: Option<String>,
    pub claim: Option<String>,
    pub node: Option<String>,
    /// Absent when redacted, because redacted ids collide.
    pub provider_id: Option<String>,
    pub error: Option<String>,
    pub fact: Option<Fact>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<LogDetails>>,
}

/// What a line tells about the lifecycle of the claim or Node that it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// `replacement` is set when the disruption controller made the claim.
    Created {
        replacement: bool,
    },
    /// Releases without claims name only the Node to be.
    Launched {
        replacement: bool,
    },
    LaunchFailed,
    Registered,
    Initialized,
    /// The claim is deleted for not launching or registering in time.
    TimedOut,
    Drifted,
    Decided(Command),
    /// Up to v1.5 this is also logged after a failure.
    CommandSucceeded {
        id: Option<String>,
    },
    CommandFailed {
        id: Option<String>,
        candidates: Vec<Candidate>,
    },
    /// The controller removes a Node although its pods fit nowhere else.
    NowhereToReschedule,
    Expired,
    Interrupted(Interruption),
    Unhealthy,
    /// The Node's deletion began. The earlier taint of a disruption is not logged.
    TerminationStarted,
    NodeReleased,
    /// Each is absent when the line cannot tell.
    ClaimReleased {
        launched: Option<bool>,
        registered: Option<bool>,
    },
    /// The API server refused the removal of a finalizer as invalid, so a retry fails too.
    FinalizerRejected,
    /// A Node outlived the controller's own wait for its deletion.
    DeletionWaitExceeded,
    InstanceCollected,
    ClaimCollected,
    /// Nothing has been provisioned or disrupted for 30 s, for want of a complete cluster state.
    OutOfSync,
}

/// A decision to disrupt nodes gracefully.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    pub id: Option<String>,
    pub reason: Option<DisruptionReason>,
    pub candidates: Vec<Candidate>,
    /// Zero for a plain delete.
    pub replacements: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Candidate {
    pub node: String,
    pub claim: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interruption {
    Spot,
    ScheduledChange,
    StateChange,
    StatusCheck,
    Other,
}

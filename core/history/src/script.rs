//! What the scenario itself did, expected and saw.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{InstanceId, Kind, Notice, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Script {
    /// A step in words, for whoever reads the timeline.
    Step(String),
    /// Recorded just before it is done.
    Act(Action),
    /// The scenario is about to delete this object.
    Delete { kind: Kind, name: String },
    /// The scenario is about to move a timestamp of this object back, to reach a long timer.
    Backdate { kind: Kind, name: String, by: SignedDuration },
    /// The scenario proves nothing unless this invariant is exercised.
    ExpectExercised { invariant: String },
    /// The scenario breaks this outcome on purpose, for the subjects named or else for any.
    ExpectFailure { invariant: String, subjects: Vec<String> },
    /// Something that this scenario alone demands.
    Check { what: String, met: bool, subjects: Vec<String>, seen: String },
    /// Faults are healed and the cluster has been given time to settle, so claims, Nodes and
    /// instances should now match one to one.
    Settled,
    /// The last record of a complete history.
    End(Ending),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    /// A wait ran out. That is no violation: only an invariant can find one.
    GaveUp {
        waiting_for: String,
    },
    Interrupted,
    /// The harness or the environment failed.
    Error {
        message: String,
    },
}

/// Something done to the cloud, a machine or the controller from outside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    /// EC2 warns, and takes the instance two minutes later.
    ReclaimSpot(InstanceId),
    StopInstance(InstanceId),
    TerminateInstance(InstanceId),
    SendNotice(Notice),
    /// An instance that has Karpenter's tags for this pool and class, but no claim and no kubelet.
    LaunchStray {
        pool: String,
        node_class: String,
        age: SignedDuration,
    },
    /// The instance has been failing its EC2 status check for this long.
    FailStatusCheck {
        instance: InstanceId,
        age: SignedDuration,
    },
    /// A zonal shift moves the cluster away from this zone, or ends if there is none.
    ShiftAwayFrom(Option<String>),
    /// A newer image becomes the recommended one.
    PublishImage,
    /// The kubelet reports this condition from now on, as having changed `age` ago.
    ReportCondition {
        node: String,
        condition: String,
        status: Status,
        age: SignedDuration,
    },
    /// Kills the leader, with no chance to clean up.
    KillController,
    /// Starts every replica that is not running.
    StartController,
    /// Replaces the older release, and its CRDs, with the one under test.
    UpgradeController,
}

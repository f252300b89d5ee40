use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InstanceId(pub String);

impl InstanceId {
    /// The id at the end of `aws:///<zone>/<id>`, or of another provider's id.
    pub fn from_provider_id(provider_id: &str) -> Option<Self> {
        let id = provider_id.rsplit('/').next()?;
        (!id.is_empty()).then(|| Self(id.to_owned()))
    }
}

impl fmt::Display for InstanceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum InstanceState {
    #[default]
    Pending,
    Running,
    Stopping,
    Stopped,
    ShuttingDown,
    Terminated,
}

impl InstanceState {
    pub const ALL: [Self; 6] = [
        Self::Pending,
        Self::Running,
        Self::Stopping,
        Self::Stopped,
        Self::ShuttingDown,
        Self::Terminated,
    ];

    /// The name that EC2 gives it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.name() == name)
    }

    pub fn is_terminating(self) -> bool {
        matches!(self, Self::ShuttingDown | Self::Terminated)
    }
}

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
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CapacityType {
    #[default]
    OnDemand,
    Spot,
}

impl CapacityType {
    /// The value of the label [`crate::keys::CAPACITY_TYPE`].
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Offering {
    pub instance_type: String,
    pub zone: String,
    pub capacity_type: CapacityType,
}

/// One state of an EC2 instance, recorded at its launch and when its state or tags change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Instance {
    pub id: InstanceId,
    pub state: InstanceState,
    /// EC2's `StateReason` code.
    pub state_reason: Option<String>,
    pub offering: Offering,
    pub image: String,
    pub launched: Option<Timestamp>,
    pub private_dns_name: Option<String>,
    pub tags: BTreeMap<String, String>,
}

/// A call of the autoscaler to AWS, recorded when it takes effect: before the changes that it
/// causes, and before a held reply is let go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloudCall {
    pub sent: Timestamp,
    /// The name in the credential scope, such as `ec2`.
    pub service: String,
    pub action: String,
    pub outcome: CallOutcome,
    pub dry_run: bool,
    /// Those that it launched, terminated, tagged or asked for by id.
    pub instances: Vec<InstanceId>,
    /// What a `CreateFleet` would have accepted.
    pub offerings: Vec<Offering>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Answered,
    /// With the error that AWS would give. A fleet that launched nothing gives its first error.
    Refused {
        code: String,
    },
    /// It took effect, but the caller never heard so.
    ReplyLost,
    /// The fake cloud cannot answer it, which makes the scenario an error.
    Unimplemented {
        what: String,
    },
}

/// What a message on the interruption queue says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    SpotWarning(InstanceId),
    Rebalance(InstanceId),
    ScheduledChange(Vec<InstanceId>),
    StateChange {
        instance: InstanceId,
        state: InstanceState,
    },
    /// Anything else, well formed or not.
    Other {
        body: String,
    },
}

impl Notice {
    pub fn instances(&self) -> &[InstanceId] {
        match self {
            Self::SpotWarning(instance)
            | Self::Rebalance(instance)
            | Self::StateChange { instance, .. } => std::slice::from_ref(instance),
            Self::ScheduledChange(instances) => instances,
            Self::Other { .. } => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueueEvent {
    Sent { message: String, notice: Notice },
    Received { message: String },
    Deleted { message: String },
}

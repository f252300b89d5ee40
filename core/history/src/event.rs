use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::*;

/// An event and the time when it was observed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Claim(Change<Claim>),
    Node(Change<Node>),
    Pod(Change<Pod>),
    Pool(Change<Pool>),
    NodeClass(Change<NodeClass>),
    Workload(Change<Workload>),
    PodBudget(Change<PodBudget>),
    VolumeAttachment(Change<VolumeAttachment>),
    KubeEvent(Arc<KubeEvent>),
    ApiWrite(Arc<ApiWrite>),

    Instance(Arc<Instance>),
    CloudCall(Arc<CloudCall>),
    Queue(QueueEvent),

    Log(Arc<LogLine>),
    Controller(ControllerEvent),

    Script(Script),
    Fault(FaultEvent),

    /// Changes of this source between `since` and now may be missing.
    Gap {
        source: Source,
        since: Timestamp,
    },
    /// The harness itself did not get to run for this long, so the machine was starved or asleep.
    Stall(SignedDuration),
}

/// One state of a Kubernetes object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change<T> {
    Seen(Arc<T>),
    /// The object was removed; this is its last state.
    Gone(Arc<T>),
}

impl<T> Change<T> {
    pub fn seen(object: T) -> Self {
        Self::Seen(Arc::new(object))
    }

    pub fn gone(object: T) -> Self {
        Self::Gone(Arc::new(object))
    }

    pub fn object(&self) -> &Arc<T> {
        let (Self::Seen(object) | Self::Gone(object)) = self;
        object
    }

    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Gone(_))
    }
}

/// The lifecycle of the autoscaler's own process or pod.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControllerEvent {
    /// `version` differs from the header's before an upgrade.
    Started { replica: String, version: Option<Version> },
    /// The harness stopped it.
    Stopped { replica: String },
    /// It ended by itself.
    Crashed { replica: String, status: String },
    /// Totals since this replica started.
    Usage { replica: String, cpu: SignedDuration, peak_memory_bytes: u64 },
}

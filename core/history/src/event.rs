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

impl Event {
    /// The Kubernetes object that this is a state of, and whether it is gone.
    #[doc(hidden)]
    pub fn object(&self) -> Option<(Kind, &Meta, bool)> {
        Some(match self {
            Self::Claim(it) => (Kind::Claim, &it.object().meta, it.is_gone()),
            Self::Node(it) => (Kind::Node, &it.object().meta, it.is_gone()),
            Self::Pod(it) => (Kind::Pod, &it.object().meta, it.is_gone()),
            Self::Pool(it) => (Kind::Pool, &it.object().meta, it.is_gone()),
            Self::NodeClass(it) => (Kind::NodeClass, &it.object().meta, it.is_gone()),
            Self::Workload(it) => (Kind::Workload, &it.object().meta, it.is_gone()),
            Self::PodBudget(it) => (Kind::PodBudget, &it.object().meta, it.is_gone()),
            Self::VolumeAttachment(it) => (Kind::VolumeAttachment, &it.object().meta, it.is_gone()),
            _ => return None,
        })
    }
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

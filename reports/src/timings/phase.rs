use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A stretch of a node's life, in the order in which they occur.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    PendingToReady,
    PendingToClaim,
    Launch,
    LaunchRequest,
    LaunchCall,
    Registration,
    Boot,
    NodeToRegistered,
    Initialization,
    NodeStartup,
    ReadyToInitialized,
    PodReady,
    Replacement,
    Handover,
    Deletion,
    FirstEviction,
    Drain,
    TerminationRequest,
    Shutdown,
    Finalizer,
    NoticeToDrained,
    NoticeToTaint,
}

/// Whose time a phase is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Owner {
    Controller,
    /// The cloud, the kubelet and the rest of Kubernetes.
    Cloud,
    Both,
}

impl Owner {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn owner(self) -> Owner {
        self.definition().0
    }

    /// Its two ends, in words.
    pub fn meaning(self) -> &'static str {
        self.definition().1
    }

    #[rustfmt::skip]
    fn definition(self) -> (Owner, &'static str) {
        use Owner::*;
        match self {
            Self::PendingToReady => (Both, "pod unschedulable to pod Ready"),
            Self::PendingToClaim => (Controller, "pod unschedulable to claim created"),
            Self::Launch => (Both, "claim created to Launched"),
            Self::LaunchRequest => (Controller, "claim created to CreateFleet sent"),
            Self::LaunchCall => (Cloud, "CreateFleet sent to instance made"),
            Self::Registration => (Both, "Launched to Registered"),
            Self::Boot => (Cloud, "instance made to Node created"),
            Self::NodeToRegistered => (Controller, "Node created to Registered"),
            Self::Initialization => (Both, "Registered to Initialized"),
            Self::NodeStartup => (Cloud, "Node created to Ready and untainted"),
            Self::ReadyToInitialized => (Controller, "Node Ready and untainted to Initialized"),
            Self::PodReady => (Cloud, "Node Ready to pod Ready"),
            Self::Replacement => (Both, "disruption decided to replacement Initialized"),
            Self::Handover => (Controller, "replacement Initialized to deletion begun"),
            Self::Deletion => (Both, "deletion begun to claim gone"),
            Self::FirstEviction => (Controller, "deletion begun to first eviction"),
            Self::Drain => (Both, "first eviction to last pod gone"),
            Self::TerminationRequest => (Controller, "drained to termination requested"),
            Self::Shutdown => (Cloud, "termination requested to instance terminated"),
            Self::Finalizer => (Controller, "instance terminated to claim gone"),
            Self::NoticeToDrained => (Both, "interruption notice to last pod gone"),
            Self::NoticeToTaint => (Controller, "interruption notice to Node tainted"),
        }
    }

    /// The phase that this one is a part of.
    pub(crate) fn parent(self) -> Option<Self> {
        use Phase::*;
        match self {
            PendingToClaim | Launch | Registration | Initialization | PodReady => {
                Some(PendingToReady)
            }
            LaunchRequest | LaunchCall => Some(Launch),
            Boot | NodeToRegistered => Some(Registration),
            NodeStartup | ReadyToInitialized => Some(Initialization),
            FirstEviction | Drain | TerminationRequest | Shutdown | Finalizer => Some(Deletion),
            NoticeToTaint => Some(NoticeToDrained),
            PendingToReady | Replacement | Handover | Deletion | NoticeToDrained => None,
        }
    }

    /// The phases around this one, from the inside out.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |phase| phase.parent())
    }
}

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A stretch of a node's life, in the order in which they occur.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    Controller,
    /// The cloud, the kubelet and the rest of Kubernetes.
    Cloud,
    Both,
}

impl Owner {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Controller => "controller",
            Self::Cloud => "cloud",
            Self::Both => "both",
        }
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        self.definition().0
    }

    pub fn owner(self) -> Owner {
        self.definition().1
    }

    /// Its two ends, in words.
    pub fn meaning(self) -> &'static str {
        self.definition().2
    }

    #[rustfmt::skip]
    fn definition(self) -> (&'static str, Owner, &'static str) {
        use Owner::*;
        match self {
            Self::PendingToReady => ("pending_to_ready", Both, "pod unschedulable to pod Ready"),
            Self::PendingToClaim => ("pending_to_claim", Controller, "pod unschedulable to claim created"),
            Self::Launch => ("launch", Both, "claim created to Launched"),
            Self::LaunchRequest => ("launch_request", Controller, "claim created to CreateFleet sent"),
            Self::LaunchCall => ("launch_call", Cloud, "CreateFleet sent to instance made"),
            Self::Registration => ("registration", Both, "Launched to Registered"),
            Self::Boot => ("boot", Cloud, "instance made to Node created"),
            Self::NodeToRegistered => ("node_to_registered", Controller, "Node created to Registered"),
            Self::Initialization => ("initialization", Both, "Registered to Initialized"),
            Self::NodeStartup => ("node_startup", Cloud, "Node created to Ready and untainted"),
            Self::ReadyToInitialized => ("ready_to_initialized", Controller, "Node Ready and untainted to Initialized"),
            Self::PodReady => ("pod_ready", Cloud, "Node Ready to pod Ready"),
            Self::Replacement => ("replacement", Both, "disruption decided to replacement Initialized"),
            Self::Handover => ("handover", Controller, "replacement Initialized to deletion begun"),
            Self::Deletion => ("deletion", Both, "deletion begun to claim gone"),
            Self::FirstEviction => ("first_eviction", Controller, "deletion begun to first eviction"),
            Self::Drain => ("drain", Both, "first eviction to last pod gone"),
            Self::TerminationRequest => ("termination_request", Controller, "drained to termination requested"),
            Self::Shutdown => ("shutdown", Cloud, "termination requested to instance terminated"),
            Self::Finalizer => ("finalizer", Controller, "instance terminated to claim gone"),
            Self::NoticeToDrained => ("notice_to_drained", Both, "interruption notice to last pod gone"),
            Self::NoticeToTaint => ("notice_to_taint", Controller, "interruption notice to Node tainted"),
        }
    }

    /// The phase that this one is a part of.
    pub(crate) fn whole(self) -> Option<Self> {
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
    pub(crate) fn wholes(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.whole(), |phase| phase.whole())
    }
}

//! Faults are data, so that a history says exactly what was injected and a plan can replay it.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{CapacityType, Verb};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Fault {
    /// Hits an instance at its launch.
    Boot(Boot),
    /// Hits a call of this action. Only a `dry_run` fault hits dry runs, and nothing else.
    CloudCall {
        action: String,
        #[serde(default)]
        dry_run: bool,
        effect: FaultEffect,
    },
    /// Hits a request for this resource, named as in [`crate::ApiWrite::resource`]. On a watch it
    /// hits the stream: a hold or a delay keeps its events back, and anything else breaks it.
    ApiRequest { verb: Verb, resource: String, effect: FaultEffect },
    /// Hits a fleet: offerings that match every given field have no capacity.
    NoCapacity {
        instance_type: Option<String>,
        zone: Option<String>,
        capacity_type: Option<CapacityType>,
    },
    /// Hits a fleet that asks for more instances than this.
    PartialFleet { launched: u32 },
    /// Hits an instance at its launch: EC2 denies knowing it until the fault is healed.
    StaleReads,
    /// Hits an instance at its termination: it stays `shutting-down` until the fault is healed.
    HangInShutdown,
    /// Hits the deletion of a queue message, which is delivered once more.
    Redelivery,
    /// Hits a queue message, which is kept back until the next one has been delivered.
    Reordering,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Boot {
    /// The kubelet starts this much later.
    Delayed(SignedDuration),
    /// The kubelet never starts.
    NeverJoins,
    /// The Node registers, and turns Ready this much later.
    ReadyAfter(SignedDuration),
    /// The Node registers, and turns Ready only once the fault is healed.
    NotReady,
    /// The Node registers without `karpenter.sh/unregistered`.
    WithoutUnregisteredTaint,
    /// EC2 terminates the instance before it runs.
    Dies,
}

/// What happens to a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum FaultEffect {
    /// It is answered with this HTTP status and error code, and has no effect.
    Refuse {
        status: u16,
        code: String,
    },
    Delay(SignedDuration),
    /// It waits until the fault is healed, and is dropped if its caller has gone by then.
    HoldRequest,
    /// It takes effect, and its reply waits until the fault is healed.
    HoldReply,
    /// It takes effect, and the connection breaks.
    LoseReply,
}

impl Fault {
    pub fn cloud_call(action: &str, effect: FaultEffect) -> Self {
        Self::CloudCall { action: action.to_owned(), dry_run: false, effect }
    }

    pub fn api_request(verb: Verb, resource: &str, effect: FaultEffect) -> Self {
        Self::ApiRequest { verb, resource: resource.to_owned(), effect }
    }

    pub fn no_capacity_anywhere() -> Self {
        Self::NoCapacity { instance_type: None, zone: None, capacity_type: None }
    }
}

impl FaultEffect {
    pub fn refuse(status: u16, code: &str) -> Self {
        Self::Refuse { status, code: code.to_owned() }
    }
}

/// A fault and the occasions on which it hits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Injection {
    pub fault: Fault,
    /// Occasions to let pass first.
    #[serde(default)]
    pub skip: u32,
    /// Absent for every occasion until it is healed.
    pub times: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FaultId(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultEvent {
    Injected {
        id: FaultId,
        injection: Injection,
    },
    /// `target` names the instance, call, object or message that it hit.
    Struck {
        id: FaultId,
        target: String,
    },
    Healed {
        id: FaultId,
    },
}

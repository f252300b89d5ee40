use std::num::NonZeroU32;

use plumbline_history::{self as history, Boot, CapacityType, FaultEffect, Injection, Verb};
use plumbline_settings::Duration;
use plumbline_world::Capability;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inject {
    /// For `heal` and `struck`.
    pub name: Option<String>,
    fault: Fault,
    /// How many occasions to let pass first.
    #[serde(default)]
    skip: u32,
    /// How many occasions it hits. The default is all.
    times: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", rename_all_fields = "kebab-case")]
enum Fault {
    /// EC2 has no capacity for offerings that match all that is given.
    NoCapacity {
        instance_type: Option<String>,
        zone: Option<String>,
        #[schemars(with = "Option<String>", extend("enum" = ["on-demand", "spot"]))]
        capacity_type: Option<CapacityType>,
    },
    /// Disturbs the controller's calls of an AWS action, such as `CreateFleet`.
    AwsCall { action: String, effect: Effect },
    /// Disturbs the controller's requests for a resource, such as `nodeclaims/status`.
    ApiRequest {
        #[schemars(with = "String", extend("enum" = ["get", "list", "watch", "create", "update", "patch", "delete"]))]
        verb: Verb,
        resource: String,
        effect: Effect,
    },
    /// A new instance runs, and its kubelet never starts.
    NeverJoins,
    /// The kubelet of a new instance starts this much later.
    SlowBoot(#[schemars(with = "String")] Duration),
    /// A new Node turns Ready only once the fault is healed.
    NotReady,
    /// A terminated instance stays `shutting-down` until the fault is healed.
    HangInShutdown,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
enum Effect {
    /// It is answered with this HTTP status and error code.
    Refuse {
        status: u16,
        code: String,
    },
    Delay(#[schemars(with = "String")] Duration),
    /// It waits until the fault is healed.
    HoldRequest,
    /// It takes effect, and its reply waits until the fault is healed.
    HoldReply,
    /// It takes effect, and the connection breaks.
    LoseReply,
}

impl Inject {
    pub(crate) fn injection(&self) -> Injection {
        let fault = match self.fault.clone() {
            Fault::NoCapacity { instance_type, zone, capacity_type } => {
                history::Fault::NoCapacity { instance_type, zone, capacity_type }
            }
            Fault::AwsCall { action, effect } => history::Fault::cloud_call(&action, effect.into()),
            Fault::ApiRequest { verb, resource, effect } => {
                history::Fault::api_request(verb, &resource, effect.into())
            }
            Fault::NeverJoins => history::Fault::Boot(Boot::NeverJoins),
            Fault::SlowBoot(delay) => history::Fault::Boot(Boot::Delayed(delay.into())),
            Fault::NotReady => history::Fault::Boot(Boot::NotReady),
            Fault::HangInShutdown => history::Fault::HangInShutdown,
        };
        Injection { fault, skip: self.skip, times: self.times.map(NonZeroU32::get) }
    }

    pub(super) fn need(&self) -> Capability {
        match self.fault {
            Fault::NoCapacity { .. } | Fault::AwsCall { .. } | Fault::HangInShutdown => {
                Capability::FakeCloud
            }
            Fault::ApiRequest { .. } => Capability::ApiProxy,
            Fault::NeverJoins => Capability::FailedBoots,
            Fault::SlowBoot(_) | Fault::NotReady => Capability::FakeKubelets,
        }
    }
}

impl From<Effect> for FaultEffect {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Refuse { status, code } => Self::Refuse { status, code },
            Effect::Delay(delay) => Self::Delay(delay.into()),
            Effect::HoldRequest => Self::HoldRequest,
            Effect::HoldReply => Self::HoldReply,
            Effect::LoseReply => Self::LoseReply,
        }
    }
}

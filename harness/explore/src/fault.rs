use std::{fmt, num::NonZeroU32, str::FromStr, time::Duration};

use plumbline_fixtures::secs;
use plumbline_history::{Action, Fault, FaultEffect, Injection, Verb};
use plumbline_world::{Injected, Result, Stop, World};
use serde::{Deserialize, Serialize, de::IntoDeserializer};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::step::Write;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// What goes wrong at a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FaultKind {
    /// The controller is killed before the write takes effect, and started again.
    KillBefore,
    /// It is killed after the write has taken effect and before it hears so.
    KillAfter,
    Error,
    LostReply,
    /// From the write on, the controller hears nothing of that resource for a while.
    StaleWatch,
    /// The write waits for longer than a round of the disruption loop.
    Stall,
    /// A user deletes the newest claim while the controller waits for the reply.
    UserDelete,
}

/// A fault and the step at which it is injected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedFault {
    #[serde(rename = "fault", alias = "upset")]
    pub kind: FaultKind,
    pub write: Write,
    #[serde(alias = "occasion")]
    pub occurrence: NonZeroU32,
}

impl FaultKind {
    pub const ALL: [Self; 7] = [
        Self::KillAfter,
        Self::Error,
        Self::UserDelete,
        Self::LostReply,
        Self::KillBefore,
        Self::Stall,
        Self::StaleWatch,
    ];

    fn disturbance(self, write: &Write) -> FaultEffect {
        match (self, write) {
            (Self::KillBefore | Self::StaleWatch | Self::Stall, _) => FaultEffect::HoldRequest,
            (Self::KillAfter | Self::UserDelete, _) => FaultEffect::HoldReply,
            (Self::LostReply, _) => FaultEffect::LoseReply,
            // The AWS SDK would retry a server error before the controller saw it.
            (Self::Error, Write::Cloud { .. }) => FaultEffect::refuse(403, "UnauthorizedOperation"),
            (Self::Error, Write::Api { .. }) => FaultEffect::refuse(500, "InternalError"),
        }
    }
}

impl PlannedFault {
    pub async fn inject<'w>(&self, world: &'w World) -> Result<Injected<'w>> {
        let fault = self.write.fault(self.kind.disturbance(&self.write));
        world
            .faults()
            .inject(Injection { fault, skip: self.occurrence.get() - 1, times: Some(1) })
            .await
    }

    /// Waits for the step, does the rest of the fault, and heals it. `restarts` keeps two kills apart.
    pub async fn trigger(
        &self,
        world: &World,
        injected: Injected<'_>,
        script_done: &CancellationToken,
        restarts: &Mutex<()>,
    ) -> Result {
        while !injected.has_struck() {
            if script_done.is_cancelled() {
                return Err(Stop::GaveUp { waiting_for: format!("the step of {self}") });
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        match self.kind {
            FaultKind::KillBefore | FaultKind::KillAfter => {
                let _guard = restarts.lock().await;
                world.perform(Action::KillController).await?;
                world.pause(secs(1), "for the held request to be dropped").await;
                injected.heal().await?;
                world.perform(Action::StartController).await?;
            }
            FaultKind::StaleWatch => {
                let hold = Fault::api_request(
                    Verb::Watch,
                    self.write.watched_resource(),
                    FaultEffect::HoldRequest,
                );
                let hold = world.faults().until_healed(hold).await?;
                injected.heal().await?;
                world.pause(secs(6), "with the watch held back").await;
                hold.heal().await?;
            }
            FaultKind::Stall => world.pause(secs(13), "with the write held").await,
            FaultKind::UserDelete => {
                if let Some(newest) =
                    world.look(|view| view.claims_ever().last().map(str::to_owned))
                {
                    world.node(&newest).delete_claim().await?;
                }
                world.pause(secs(4), "with the reply held").await;
            }
            FaultKind::Error | FaultKind::LostReply => {}
        }
        injected.heal().await
    }
}

impl FromStr for FaultKind {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

impl fmt::Display for PlannedFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {} #{}", self.kind, self.write, self.occurrence)
    }
}

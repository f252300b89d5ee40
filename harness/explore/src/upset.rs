use std::{fmt, num::NonZeroU32, str::FromStr, time::Duration};

use plumbline_fixtures::secs;
use plumbline_history::{Action, Disturbance, Fault, Injection, Verb};
use plumbline_world::{Injected, Result, Stop, World};
use serde::{Deserialize, Serialize, de::IntoDeserializer};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::step::Write;

const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// What goes wrong at a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Upset {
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

/// An upset and the step that it strikes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedFault {
    pub upset: Upset,
    pub write: Write,
    pub occasion: NonZeroU32,
}

impl Upset {
    pub const ALL: [Self; 7] = [
        Self::KillAfter,
        Self::Error,
        Self::UserDelete,
        Self::LostReply,
        Self::KillBefore,
        Self::Stall,
        Self::StaleWatch,
    ];

    fn disturbance(self, write: &Write) -> Disturbance {
        match (self, write) {
            (Self::KillBefore | Self::StaleWatch | Self::Stall, _) => Disturbance::HoldRequest,
            (Self::KillAfter | Self::UserDelete, _) => Disturbance::HoldReply,
            (Self::LostReply, _) => Disturbance::LoseReply,
            // The AWS SDK would retry a server error before the controller saw it.
            (Self::Error, Write::Cloud { .. }) => Disturbance::refuse(403, "UnauthorizedOperation"),
            (Self::Error, Write::Api { .. }) => Disturbance::refuse(500, "InternalError"),
        }
    }
}

impl PlannedFault {
    pub async fn arm<'w>(&self, world: &'w World) -> Result<Injected<'w>> {
        let fault = self.write.fault(self.upset.disturbance(&self.write));
        world
            .faults()
            .inject(Injection { fault, skip: self.occasion.get() - 1, times: Some(1) })
            .await
    }

    /// Waits for the step, does the rest of the upset, and heals it. `restarts` keeps two kills apart.
    pub async fn spring(
        &self,
        world: &World,
        trap: Injected<'_>,
        story_over: &CancellationToken,
        restarts: &Mutex<()>,
    ) -> Result {
        while !trap.has_struck() {
            if story_over.is_cancelled() {
                return Err(Stop::GaveUp { waiting_for: format!("the step of {self}") });
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
        match self.upset {
            Upset::KillBefore | Upset::KillAfter => {
                let _turn = restarts.lock().await;
                world.perform(Action::KillController).await?;
                world.pause(secs(1), "for the held request to be dropped").await;
                trap.heal().await?;
                world.perform(Action::StartController).await?;
            }
            Upset::StaleWatch => {
                let hold = Fault::api_request(
                    Verb::Watch,
                    self.write.watched_resource(),
                    Disturbance::HoldRequest,
                );
                let hold = world.faults().until_healed(hold).await?;
                trap.heal().await?;
                world.pause(secs(6), "with the watch held back").await;
                hold.heal().await?;
            }
            Upset::Stall => world.pause(secs(13), "with the write held").await,
            Upset::UserDelete => {
                if let Some(newest) =
                    world.look(|view| view.claims_ever().last().map(str::to_owned))
                {
                    world.node(&newest).delete_claim().await?;
                }
                world.pause(secs(4), "with the reply held").await;
            }
            Upset::Error | Upset::LostReply => {}
        }
        trap.heal().await
    }
}

impl FromStr for Upset {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

impl fmt::Display for PlannedFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {} #{}", self.upset, self.write, self.occasion)
    }
}

//! Acts on the messages of the interruption queue.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use plumbline_fixtures::messages;
use plumbline_history::{CapacityType, InstanceState, Notice, Offering, keys};
use serde::de::IgnoredAny;

use super::step::{Step, log_failure};
use crate::{
    autoscaler::Autoscaler,
    aws::Message,
    defect::IGNORED_INTERRUPTION,
    log::Log,
    model::{Claim, Object},
};

const CONTROLLER: &str = "interruption";
const AVOID_AFTER_WARNING: Duration = Duration::from_mins(3);

pub async fn run(autoscaler: &Arc<Autoscaler>) {
    let Some(queue) = &autoscaler.settings.interruption_queue else {
        return std::future::pending().await;
    };
    loop {
        log_failure(&Log::of(CONTROLLER), consume(autoscaler, queue).await).await;
    }
}

/// A message that fails is left on the queue, which delivers it again.
async fn consume(autoscaler: &Arc<Autoscaler>, queue: &str) -> Result<()> {
    let url = autoscaler.aws.queue_url(queue).await?;
    loop {
        for message in autoscaler.aws.receive(&url).await? {
            handle(&Step::new(autoscaler, CONTROLLER), &message).await?;
            autoscaler.aws.delete_message(&url, &message).await?;
        }
    }
}

async fn handle(step: &Step, message: &Message) -> Result<()> {
    if step.autoscaler.has(IGNORED_INTERRUPTION) {
        return Ok(());
    }
    if let Err(error) = serde_json::from_str::<IgnoredAny>(&message.body) {
        step.log.error("failed parsing interruption message", &error.into());
    }
    let notice = messages::notice(&message.body);
    let is_named =
        |claim: &&Arc<Claim>| claim.instance().is_some_and(|id| notice.instances().contains(&id));
    for claim in step.view.claims.iter().filter(is_named) {
        react(step, claim, &notice).await?;
    }
    Ok(())
}

async fn react(step: &Step, claim: &Claim, notice: &Notice) -> Result<()> {
    use InstanceState::*;
    let cluster = &step.autoscaler.cluster;
    let (kind, event) = match notice {
        Notice::SpotWarning(_) => {
            step.autoscaler.avoid(spot_offering(claim), AVOID_AFTER_WARNING);
            ("spot_interrupted", "SpotInterrupted")
        }
        Notice::ScheduledChange(_) => ("scheduled_change", "InstanceUnhealthy"),
        Notice::StateChange { state: Stopping | Stopped, .. } => {
            ("instance_stopped", "InstanceStopping")
        }
        Notice::StateChange { state: ShuttingDown | Terminated, .. } => {
            ("instance_terminated", "InstanceTerminating")
        }
        Notice::Rebalance(_) => {
            cluster.publish_event(
                claim,
                "SpotRebalanceRecommendation",
                "EC2 recommends a rebalance",
            );
            return Ok(());
        }
        Notice::StateChange { state: Pending | Running, .. } | Notice::Other { .. } => {
            return Ok(());
        }
    };
    if !claim.is_deleting() {
        cluster.publish_event(claim, event, "EC2 sent an interruption message");
        cluster.claims.delete(claim).await?;
        cluster.publish_event(
            claim,
            "TerminatingOnInterruption",
            "An interruption ends the NodeClaim",
        );
        step.log
            .about(claim)
            .with("messageKind", kind)
            .info("initiating delete from interruption message");
    }
    Ok(())
}

fn spot_offering(claim: &Claim) -> Offering {
    let label = |key| claim.label(key).unwrap_or_default().to_owned();
    Offering {
        instance_type: label(keys::INSTANCE_TYPE),
        zone: label(keys::ZONE),
        capacity_type: CapacityType::Spot,
    }
}

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow};
use kube::ResourceExt;
use plumbline_history::{Status, keys};
use serde_json::json;

use super::user_data;
use crate::{
    autoscaler::Autoscaler,
    aws::{Fleet, LaunchTemplate},
    controllers::{class, step::Step},
    model::{Claim, Class, Object, Resources, all_met, conditions::*},
    scheduling::offers,
};

/// Karpenter waits 3 minutes, but no promise rests on that, and a self-test has to be quick.
const AVOID_WITHOUT_CAPACITY: Duration = Duration::from_secs(10);

pub async fn launch(step: &Step, claim: &Arc<Claim>) -> Result<()> {
    let autoscaler = &step.autoscaler;
    let Some(class) =
        step.view.class(&claim.spec.node_class_ref.name).filter(|it| !it.is_deleting())
    else {
        return give_up(step, claim, "the node class is missing").await;
    };
    match class.status.conditions.get(READY).map(|ready| ready.status) {
        Some(Status::True) => {}
        Some(Status::False) => return give_up(step, claim, "the node class is not ready").await,
        Some(Status::Unknown) | None => return Ok(()),
    }
    let Some(fleet) = fleet(autoscaler, claim, class) else {
        return give_up(step, claim, "insufficient capacity, no offering is available").await;
    };
    let outcome = match autoscaler.aws.create_fleet(&fleet).await {
        Ok(outcome) => outcome,
        Err(error) => {
            let message = format!("{error:#}");
            let note =
                |it: &mut Conditions| it.set(LAUNCHED, Status::Unknown, "LaunchFailed", &message);
            autoscaler.cluster.edit_conditions(claim, note).await?;
            return Err(error.context("launching nodeclaim"));
        }
    };
    for offering in outcome.without_capacity {
        autoscaler.avoid(offering, AVOID_WITHOUT_CAPACITY);
    }
    let Some(launched) = outcome.launched else {
        autoscaler.cluster.publish_event(claim, "InsufficientCapacityError", "EC2 has no capacity");
        return give_up(step, claim, "insufficient capacity").await;
    };
    autoscaler.unrecorded_launches().insert(claim.uid().unwrap_or_default(), launched);
    record(step, claim.clone()).await.map(drop)
}

async fn give_up(step: &Step, claim: &Claim, why: &'static str) -> Result<()> {
    step.log.error("failed launching nodeclaim", &anyhow!(why));
    step.autoscaler.cluster.claims.delete(claim).await
}

/// A fleet has one image and one capacity type: those of the best offer.
fn fleet(autoscaler: &Autoscaler, claim: &Claim, class: &Class) -> Option<Fleet> {
    let requests = Resources::of(&claim.spec.resources.requests);
    let mut offers = offers(&autoscaler.catalog, class, claim.labels());
    offers.retain(|offer| {
        all_met(&claim.spec.requirements, &offer.labels)
            && requests.fits_in(offer.instance_type.allocatable())
            && !autoscaler.avoids(&offer.offering)
    });
    let (image, capacity_type) = offers.first().map(|it| (it.image, it.offering.capacity_type))?;
    offers.retain(|it| it.image == image && it.offering.capacity_type == capacity_type);

    let mut tags = class::tags(autoscaler, class);
    let template = LaunchTemplate {
        image: image.into(),
        user_data: user_data::write(autoscaler, claim, class, capacity_type),
        instance_profile: class.status.instance_profile.clone(),
        security_groups: class.status.security_groups.iter().map(|it| it.id.clone()).collect(),
        tags: tags.clone(),
    };
    tags.insert(keys::NODE_POOL.into(), claim.label(keys::NODE_POOL).unwrap_or_default().into());

    // A restart launches anew, since the collector may be ending what was launched before it.
    let launch_id = format!("{} {}", claim.uid().unwrap_or_default(), autoscaler.started);
    let offerings = offers.into_iter().map(|it| (it.offering, it.subnet.to_owned())).collect();
    Some(Fleet { launch_id, template, capacity_type, offerings, tags })
}

/// Writes a launch that only this process knows of into the claim.
pub async fn record(step: &Step, claim: Arc<Claim>) -> Result<Arc<Claim>> {
    let (autoscaler, uid) = (&step.autoscaler, claim.uid().unwrap_or_default());
    let Some(launched) = autoscaler.unrecorded_launches().get(&uid).cloned() else {
        return Ok(claim);
    };
    let offering = &launched.offering;
    let instance_type = autoscaler.catalog.iter().find(|it| it.name == offering.instance_type);
    let instance_type =
        instance_type.context("EC2 launched an instance type that it does not list")?;
    let claims = &autoscaler.cluster.claims;
    let claim = claims
        .patch(&claim, json!({"metadata": {"labels": instance_type.labels_as(offering)}}))
        .await?;

    let provider_id = format!("aws:///{}/{}", offering.zone, launched.id);
    (step.log.with("provider-id", provider_id.as_str()))
        .with("instance-type", offering.instance_type.as_str())
        .with("zone", offering.zone.as_str())
        .with("capacity-type", offering.capacity_type.name())
        .info("launched nodeclaim");
    let mut conditions = claim.conditions_after(LAUNCHED);
    for stage in [REGISTERED, INITIALIZED].into_iter().filter(|stage| !claim.is(stage)) {
        conditions.set_waiting(stage, "NodeNotFound");
    }
    let status = json!({
        "providerID": provider_id,
        "imageID": launched.image,
        "capacity": instance_type.capacity.quantities(),
        "allocatable": instance_type.allocatable().quantities(),
        "conditions": conditions,
    });
    let claim = claims.patch_status(&claim, status).await?;
    autoscaler.unrecorded_launches().remove(&uid);
    Ok(claim)
}

//! Removes instances that have no claim, and claims that have no instance.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use kube::api::ListParams;
use plumbline_history::keys;

use super::step::{Step, log_failure};
use crate::{
    autoscaler::Autoscaler,
    aws::Instance,
    defect::FORGETFUL_RESTART,
    model::{Object, conditions::REGISTERED, nodes},
};

const INTERVAL: Duration = Duration::from_secs(2);
/// Every instance is without a claim for a moment.
const ORPHAN_AGE: SignedDuration = SignedDuration::from_secs(30);

pub async fn run(autoscaler: &Arc<Autoscaler>) {
    loop {
        let step = Step::new(autoscaler, "garbagecollection");
        log_failure(&step.log, collect(&step).await).await;
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn collect(step: &Step) -> Result<()> {
    let autoscaler = &step.autoscaler;
    let ours = [
        (keys::CLUSTER_TAG.into(), autoscaler.settings.cluster_name.clone()),
        (keys::NODE_POOL.into(), "*".into()),
        (keys::NODE_CLASS.into(), "*".into()),
    ];
    // Listed after the view was taken, so no claim in the view has an instance too new for it.
    let mut instances = autoscaler.aws.instances_tagged(&ours.into()).await?;
    instances.retain(|instance| !instance.is_shutting_down());
    collect_claims(step, &instances).await?;
    collect_instances(step, instances).await
}

async fn collect_claims(step: &Step, instances: &[Instance]) -> Result<()> {
    let settled =
        step.view.claims.iter().filter(|claim| claim.is(REGISTERED) && !claim.is_deleting());
    for claim in
        settled.filter(|claim| !step.view.node_of(claim).is_some_and(|it| nodes::is_ready(it)))
    {
        let id = claim.instance();
        if !instances.iter().any(|instance| Some(&instance.id) == id.as_ref()) {
            step.log
                .about(claim)
                .debug("garbage collecting nodeclaim with no cloudprovider representation");
            step.autoscaler.cluster.claims.delete(claim).await?;
        }
    }
    Ok(())
}

async fn collect_instances(step: &Step, mut orphans: Vec<Instance>) -> Result<()> {
    let autoscaler = &step.autoscaler;
    let claimed: Vec<_> = step.view.claims.iter().filter_map(|claim| claim.instance()).collect();
    let now = Timestamp::now();
    orphans
        .retain(|it| now.duration_since(it.launch_time) > ORPHAN_AGE && !claimed.contains(&it.id));
    let is_inherited = |it: &Instance| it.launch_time.as_second() < autoscaler.started.as_second();
    if autoscaler.has(FORGETFUL_RESTART) {
        orphans.retain(|it| !is_inherited(it));
    }
    if !step.view.all_launched() {
        // The reply that names one of our own launches may still come, or be asked for again.
        orphans.retain(is_inherited);
    }
    if orphans.is_empty() {
        return Ok(());
    }
    // An instance is not terminated on the word of a cache.

    for claim in autoscaler.cluster.claims.api().list(&ListParams::default()).await? {
        let id = claim.instance();
        orphans.retain(|orphan| Some(&orphan.id) != id.as_ref());
    }
    for orphan in orphans {
        autoscaler.aws.terminate(&orphan.id).await?;
        step.log
            .with("provider-id", orphan.id.0.as_str())
            .debug("garbage collected cloudprovider instance");
        let mut nodes = step.view.nodes_by_provider_id.iter();
        if let Some((_, node)) = nodes.find(|(id, _)| id.ends_with(&orphan.id.0)) {
            autoscaler.cluster.nodes.delete(node).await?;
        }
    }
    Ok(())
}

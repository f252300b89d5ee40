//! Creates claims for the pods that have no place.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use k8s_openapi::{api::core::v1::Pod, apimachinery::pkg::apis::meta::v1::OwnerReference};
use kube::{Resource, ResourceExt};
use plumbline_history::keys;
use serde_json::json;

use super::{pool, step::Step};
use crate::{
    model::{Claim, Requirement, View},
    scheduling::{NewClaim, Simulation, pods},
};

const BATCH_IDLE: Duration = Duration::from_millis(150);
const BATCH_MAX: Duration = Duration::from_secs(2);

/// Waits for the pods of one workload to be all there, so that they are packed together.
#[derive(Default)]
pub struct Batch {
    pods: BTreeSet<String>,
    /// When the first pod came and when the last did, while a batch is open.
    open: Option<(Instant, Instant)>,
}

impl Batch {
    pub async fn provision(&mut self, step: &Step, leaving: impl Fn(&Claim) -> bool) -> Result<()> {
        let unscheduled = unscheduled(&step.view, &leaving);
        if !self.is_complete(&unscheduled) || unscheduled.is_empty() || !step.view.all_launched() {
            return Ok(());
        }
        let mut simulation = simulation(step, leaving);
        simulation.place(unscheduled);
        for claim in &simulation.new_claims {
            create(step, claim).await?;
        }
        Ok(())
    }

    fn is_complete(&mut self, pods: &[&Arc<Pod>]) -> bool {
        let (now, pods): (_, BTreeSet<_>) =
            (Instant::now(), pods.iter().filter_map(|pod| pod.uid()).collect());
        if !pods.is_subset(&self.pods) {
            self.open = Some((self.open.map_or(now, |(first, _)| first), now));
        }
        self.pods = pods;
        self.open.take_if(|(first, last)| now - *first >= BATCH_MAX || now - *last >= BATCH_IDLE);
        self.open.is_none()
    }
}

/// Unschedulable pods, and those that are about to lose their Node.
pub fn unscheduled(view: &View, leaving: impl Fn(&Claim) -> bool) -> Vec<&Arc<Pod>> {
    let nodes =
        view.claims.iter().filter(|claim| leaving(claim)).filter_map(|claim| view.node_of(claim));
    let displaced = nodes.flat_map(|node| view.pods_on(node));
    let displaced =
        displaced.filter(|pod| pods::is_reschedulable(pod) && !pods::blocks_eviction(pod, view));
    displaced.chain(view.unbound_pods().iter().filter(|pod| pods::is_unschedulable(pod))).collect()
}

pub fn simulation(step: &Step, leaving: impl Fn(&Claim) -> bool) -> Simulation<'_> {
    let autoscaler = &step.autoscaler;
    Simulation::new(&step.view, &autoscaler.catalog, |it| autoscaler.avoids(it), leaving)
}

pub async fn create(step: &Step, new: &NewClaim<'_>) -> Result<Arc<Claim>> {
    let pool = new.pool;
    let types: BTreeSet<_> = new.offers.iter().map(|offer| &offer.instance_type.name).collect();
    let mut spec = pool.spec.template.spec.clone();
    spec.requirements = new.requirements.clone();
    spec.requirements.push(Requirement::one_of(keys::INSTANCE_TYPE, types));
    spec.resources.requests = new.requests().quantities();
    let mut annotations = pool.spec.template.metadata.annotations.clone().unwrap_or_default();
    annotations.extend(pool::hash_annotations(pool));
    let manifest = json!({
        "apiVersion": Claim::api_version(&()),
        "kind": Claim::kind(&()),
        "metadata": {
            "generateName": format!("{}-", pool.name_any()),
            "labels": pool.claim_labels(),
            "annotations": annotations,
            "ownerReferences": [pool.owner_ref(&()).map(blocking)],
        },
        "spec": spec,
    });
    let claim = step.autoscaler.cluster.claims.create(&manifest).await?;
    step.log.naming("NodePool", &pool.name_any()).about(&claim).info("created nodeclaim");
    Ok(claim)
}

pub fn blocking(owner: OwnerReference) -> OwnerReference {
    OwnerReference { block_owner_deletion: Some(true), ..owner }
}

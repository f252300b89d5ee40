//! Takes a claim through launch, registration and initialization, and marks its drift.

mod launch;
mod user_data;

use std::sync::Arc;

use anyhow::Result;
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::{Node, Taint};
use kube::{Resource, ResourceExt};
use plumbline_history::{Status, keys};
use serde_json::json;

use super::{
    pool::{HASH_VERSION, hash_annotations},
    step::Step,
    termination,
};
use crate::{
    defect::KEPT_UNJOINED_CLAIM,
    model::{
        Claim, Conditions, Object, POOL_HASH, POOL_HASH_VERSION, all_met, conditions::*, nodes,
    },
};

const LAUNCH_TIMEOUT: SignedDuration = SignedDuration::from_mins(5);
const REGISTRATION_TIMEOUT: SignedDuration = SignedDuration::from_mins(15);
const TAGGED: &str = "karpenter.k8s.aws/tagged";
const EPHEMERAL_TAINTS: [&str; 4] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.cloudprovider.kubernetes.io/uninitialized",
    keys::UNREGISTERED_TAINT,
];

pub async fn reconcile(step: Step, claim: Arc<Claim>) -> Result<()> {
    let cluster = &step.autoscaler.cluster;
    // First of all, or a claim that was deleted during its launch would not know its instance.
    let claim = launch::record(&step, claim).await?;
    if claim.is_deleting() {
        return termination::finalize_claim(&step, &claim).await;
    }
    if !claim.has_finalizer(keys::TERMINATION_FINALIZER) {
        return cluster.claims.add_finalizer(&claim, keys::TERMINATION_FINALIZER).await.map(drop);
    }
    let claim = cluster.edit_conditions(&claim, await_stages).await?;
    if let Some(reason) = timeout(&step, &claim) {
        step.log.about(&claim).with("reason", reason).debug("terminating due to timeout");
        return cluster.claims.delete(&claim).await;
    }
    if !claim.is(LAUNCHED) {
        return launch::launch(&step, &claim).await;
    }
    let claim = mark_drift(&step, &claim).await?;
    match step.view.node_of(&claim) {
        Some(node) if node.is_deleting() => Ok(()),
        Some(node) if !claim.is(REGISTERED) => register(&step, &claim, node).await,
        Some(node) => {
            let claim = initialize(&step, claim, node).await?;
            tag_instance(&step, &claim).await
        }
        None => Ok(()),
    }
}

/// The timeouts count from here.
fn await_stages(conditions: &mut Conditions) {
    for stage in STAGES {
        if conditions.get(stage).is_none() {
            conditions.set_waiting(stage, "AwaitingReconciliation");
        }
    }
    conditions.set_ready_from(&STAGES);
}

fn timeout(step: &Step, claim: &Claim) -> Option<&'static str> {
    let conditions = &claim.status.conditions;
    if conditions.has_waited(LAUNCHED, LAUNCH_TIMEOUT) {
        return Some("launch_timeout");
    }
    if step.autoscaler.has(KEPT_UNJOINED_CLAIM) {
        return None;
    }
    conditions.has_waited(REGISTERED, REGISTRATION_TIMEOUT).then_some("registration_timeout")
}

/// The Node is written first, so that a registered claim always has a Node that shows it.
async fn register(step: &Step, claim: &Claim, node: &Node) -> Result<()> {
    let mut metadata = node.metadata.clone();
    if !node.has_finalizer(keys::TERMINATION_FINALIZER) {
        metadata.finalizers.get_or_insert_default().push(keys::TERMINATION_FINALIZER.into());
    }
    let owners = metadata.owner_references.get_or_insert_default();
    owners.retain(|owner| Some(&owner.uid) != claim.metadata.uid.as_ref());
    owners.extend(claim.owner_ref(&()).map(super::provisioning::blocking));
    let mut patch = json!({
        "metadata": {
            "finalizers": metadata.finalizers,
            "ownerReferences": metadata.owner_references,
            "labels": claim.labels(),
            "annotations": claim.annotations(),
        },
        "spec": {"taints": nodes::taints_without(node, keys::UNREGISTERED_TAINT)},
    });
    patch["metadata"]["labels"][keys::REGISTERED] = "true".into();
    let cluster = &step.autoscaler.cluster;
    cluster.nodes.patch(node, patch).await?;
    step.log.about(claim).naming("Node", &node.name_any()).info("registered nodeclaim");
    let status =
        json!({"nodeName": node.name_any(), "conditions": claim.conditions_after(REGISTERED)});
    cluster.claims.patch_status(claim, status).await.map(drop)
}

async fn initialize(step: &Step, claim: Arc<Claim>, node: &Node) -> Result<Arc<Claim>> {
    let cluster = &step.autoscaler.cluster;
    if claim.is(INITIALIZED) {
        return Ok(claim);
    }
    if let Some(reason) = uninitialized_reason(node, &claim.spec.startup_taints) {
        return cluster.edit_conditions(&claim, |it| it.set_waiting(INITIALIZED, reason)).await;
    }
    cluster.nodes.patch(node, json!({"metadata": {"labels": {keys::INITIALIZED: "true"}}})).await?;
    step.log.about(&claim).info("initialized nodeclaim");
    cluster
        .claims
        .patch_status(&claim, json!({"conditions": claim.conditions_after(INITIALIZED)}))
        .await
}

fn uninitialized_reason(node: &Node, startup_taints: &[Taint]) -> Option<&'static str> {
    if !nodes::is_ready(node) {
        Some("NodeNotReady")
    } else if startup_taints.iter().any(|taint| nodes::has_taint(node, &taint.key)) {
        Some("StartupTaintsExist")
    } else {
        EPHEMERAL_TAINTS
            .iter()
            .any(|key| nodes::has_taint(node, key))
            .then_some("KnownEphemeralTaintsExist")
    }
}

async fn tag_instance(step: &Step, claim: &Claim) -> Result<()> {
    let Some(instance) = claim.instance().filter(|_| claim.annotation(TAGGED).is_none()) else {
        return Ok(());
    };
    let autoscaler = &step.autoscaler;
    let tags = [
        ("Name".into(), claim.status.node_name.clone().unwrap_or_default()),
        (keys::NODE_CLAIM.into(), claim.name_any()),
        (keys::CLUSTER_TAG.into(), autoscaler.settings.cluster_name.clone()),
    ];
    autoscaler.aws.tag(&instance, &tags.into()).await?;
    let patch = json!({"metadata": {"annotations": {TAGGED: "true"}}});
    autoscaler.cluster.claims.patch(claim, patch).await.map(drop)
}

async fn mark_drift(step: &Step, claim: &Arc<Claim>) -> Result<Arc<Claim>> {
    // A hash of another version cannot be compared, so the claim is taken to match its pool.
    if let Some(pool) = step.view.pool_of(claim)
        && claim.annotation(POOL_HASH_VERSION) != Some(HASH_VERSION)
    {
        let patch = json!({"metadata": {"annotations": hash_annotations(pool)}});
        return step.autoscaler.cluster.claims.patch(claim, patch).await;
    }
    let reason = step.view.pool_of(claim).and_then(|pool| {
        if claim.annotation(POOL_HASH).is_some_and(|hash| hash != pool.hash()) {
            return Some("NodePoolDrifted");
        }
        (!all_met(&pool.spec.template.spec.requirements, claim.labels()))
            .then_some("RequirementsDrifted")
    });
    if reason.is_some() && !claim.is(DRIFTED) {
        step.log.about(claim).with("reason", reason).debug("marking drifted");
    }
    let mark = |conditions: &mut Conditions| match reason {
        Some(reason) => conditions.set(DRIFTED, Status::True, reason, reason),
        None => conditions.remove(DRIFTED),
    };
    step.autoscaler.cluster.edit_conditions(claim, mark).await
}

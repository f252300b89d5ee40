//! The end of a machine: taint, drain, instance, the Node's finalizer, and last the claim's.

use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Node;
use plumbline_history::{InstanceId, keys};
use serde_json::json;
use tokio::time::sleep;

use super::{
    drain,
    step::{POLL, Step},
};
use crate::{
    defect::{LEAKED_INSTANCE, STUCK_FINALIZER},
    model::{Claim, Object, conditions::*, nodes},
};

const NO_LOAD_BALANCERS: &str = "node.kubernetes.io/exclude-from-external-load-balancers";

pub async fn finalize_claim(step: &Step, claim: &Arc<Claim>) -> Result<()> {
    let cluster = &step.autoscaler.cluster;
    if !claim.has_finalizer(keys::TERMINATION_FINALIZER) {
        return Ok(());
    }
    if step.autoscaler.has(LEAKED_INSTANCE) {
        return cluster.claims.remove_finalizer(claim, keys::TERMINATION_FINALIZER).await;
    }
    let node = step.view.node_of(claim);
    if let Some(node) = node.filter(|_| claim.is(REGISTERED)) {
        if let (None, Some(deadline)) =
            (claim.annotation(keys::TERMINATION_DEADLINE), deadline(claim))
        {
            let annotations = json!({keys::TERMINATION_DEADLINE: deadline});
            cluster.claims.patch(claim, json!({"metadata": {"annotations": annotations}})).await?;
        }
        return cluster.nodes.delete(node).await;
    }
    if !terminate_instance(step, claim).await? {
        return Ok(());
    }
    if let Some(unregistered) = node {
        cluster.nodes.delete(unregistered).await?;
    }
    if step.autoscaler.has(STUCK_FINALIZER) {
        sleep(POLL).await;
        return Ok(());
    }
    cluster.claims.remove_finalizer(claim, keys::TERMINATION_FINALIZER).await?;
    step.log.about(claim).info("deleted nodeclaim");
    Ok(())
}

pub async fn finalize_node(step: Step, node: Arc<Node>) -> Result<()> {
    let cluster = &step.autoscaler.cluster;
    if !node.has_finalizer(keys::TERMINATION_FINALIZER) {
        return Ok(());
    }
    let claim = step.view.claim_of(&node);
    if let Some(claim) = claim.filter(|claim| !claim.is_deleting()) {
        return cluster.claims.delete(claim).await;
    }
    let log = claim.map_or(step.log.clone(), |claim| step.log.about(claim));
    if node.label(NO_LOAD_BALANCERS).is_none() || !nodes::has_taint(&node, keys::DISRUPTED_TAINT) {
        let patch = json!({
            "metadata": {"labels": {NO_LOAD_BALANCERS: "karpenter"}},
            "spec": {"taints": nodes::taints_with(&node, nodes::disrupted_taint())},
        });
        cluster.nodes.patch(&node, patch).await?;
        log.info("tainted node");
        return Ok(());
    }
    if is_gone(&step, &node).await? || drain_and_terminate(&step, &node, claim).await? {
        cluster.nodes.remove_finalizer(&node, keys::TERMINATION_FINALIZER).await?;
        log.info("deleted node");
    }
    Ok(())
}

/// Pods on a machine that no longer exists would never finish, and need not.
async fn is_gone(step: &Step, node: &Node) -> Result<bool> {
    let id = nodes::provider_id(node).and_then(InstanceId::from_provider_id);
    Ok(step.autoscaler.aws.instance(&id.context("the Node names no instance")?).await?.is_none())
}

/// Takes the next step, and tells whether the Node may go.
async fn drain_and_terminate(step: &Step, node: &Node, claim: Option<&Arc<Claim>>) -> Result<bool> {
    let cluster = &step.autoscaler.cluster;
    let is_past_draining = claim.is_some_and(|claim| claim.is(INSTANCE_TERMINATING));
    if !is_past_draining && !drain::drain(step, node, claim.and_then(|it| deadline(it))).await? {
        if let Some(claim) = claim {
            cluster.edit_conditions(claim, |it| it.set_waiting(DRAINED, "Draining")).await?;
        }
        sleep(POLL).await;
        return Ok(false);
    }
    let Some(claim) = claim else { return Ok(true) };
    terminate_instance(step, &cluster.edit_conditions(claim, |it| it.set_true(DRAINED)).await?)
        .await
}

/// Takes the next step, and tells whether the claim's instance is gone.
async fn terminate_instance(step: &Step, claim: &Arc<Claim>) -> Result<bool> {
    let autoscaler = &step.autoscaler;

    let Some(id) = claim.instance() else { return Ok(true) };
    let Some(instance) = autoscaler.aws.instance(&id).await? else { return Ok(true) };
    if !instance.is_shutting_down() {
        autoscaler.aws.terminate(&id).await?;
    }
    autoscaler.cluster.edit_conditions(claim, |it| it.set_true(INSTANCE_TERMINATING)).await?;
    sleep(POLL).await;
    Ok(false)
}

fn deadline(claim: &Claim) -> Option<Timestamp> {
    let grace: SignedDuration = claim.spec.termination_grace_period.as_ref()?.parse().ok()?;
    claim.metadata.deletion_timestamp.as_ref()?.0.checked_add(grace).ok()
}

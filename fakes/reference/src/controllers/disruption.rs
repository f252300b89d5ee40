//! Replaces drifted nodes: the replacement first, and only as many at once as the budget allows.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use plumbline_history::{Status, keys};
use serde_json::json;
use uuid::Uuid;

use super::{provisioning, step::Step};
use crate::{
    defect::{BUDGET_OVERRUN, EARLY_DELETE},
    log::Log,
    model::{Claim, Object, Pool, View, conditions::*, nodes},
    scheduling::{NewClaim, budget, pods},
};

const COMMAND_TIMEOUT: Duration = Duration::from_mins(10);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Commands {
    running: Vec<Command>,
    last_failure: Option<Instant>,
}

struct Command {
    id: Uuid,
    claim: String,
    node: String,
    replacement_count: usize,
    /// The replacements that have not been seen initialized yet.
    awaited: Vec<String>,
    started: Instant,
}

impl Commands {
    pub fn is_leaving(&self, view: &View, claim: &Claim) -> bool {
        let name = claim.metadata.name.as_ref();
        view.is_terminating(claim)
            || self.running.iter().any(|command| Some(&command.claim) == name)
    }

    /// Ends the commands that are due, or else frees the nodes of failed and forgotten ones.
    pub async fn advance(&mut self, step: &Step) -> Result<()> {
        for (index, command) in self.running.iter_mut().enumerate() {
            let Some(verdict) = command.verdict(step) else { continue };
            match verdict {
                Ok(()) => command.finish(step).await?,
                Err(error) => {
                    let message = "failed terminating nodes while executing a disruption command";
                    command.log(step).error(message, &error);
                    self.last_failure = Some(Instant::now());
                }
            }
            self.running.remove(index);
            return Ok(());
        }
        for claim in step.view.claims.iter().filter(|claim| !self.is_leaving(&step.view, claim)) {
            release(step, claim).await?;
        }
        Ok(())
    }

    /// Starts at most one command, since the next must count with its replacements.
    pub async fn start_next(&mut self, step: &Step) -> Result<()> {
        let is_backing_off = self.last_failure.is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE);
        if is_backing_off || !step.view.all_launched() {
            return Ok(());
        }
        for claim in &step.view.claims {
            let Some(node) = self.node_if_candidate(step, claim) else { continue };
            let Some(replacements) = self.replacements(step, claim, node) else { continue };
            let started = start(step, claim, node, &replacements).await;
            self.last_failure = started.is_err().then(Instant::now);
            self.running.push(started?);
            break;
        }
        Ok(())
    }

    fn node_if_candidate<'s>(&self, step: &'s Step, claim: &Claim) -> Option<&'s Arc<Node>> {
        let view = &*step.view;
        if !claim.is(DRIFTED) || !claim.is(INITIALIZED) || self.is_leaving(view, claim) {
            return None;
        }
        let node = view.node_of(claim)?;
        let blocks_eviction = claim.spec.termination_grace_period.is_none()
            && view.pods_on(node).iter().any(|pod| pods::blocks_eviction(pod, view));
        let is_free = !blocks_eviction
            && node.annotation(keys::DO_NOT_DISRUPT) != Some("true")
            && !nodes::has_taint(node, keys::DISRUPTED_TAINT);
        (is_free && self.is_within_budget(step, view.pool_of(claim)?)).then_some(node)
    }

    fn is_within_budget(&self, step: &Step, pool: &Pool) -> bool {
        let view = &*step.view;
        let working = || view.claims_of(pool).filter(|claim| claim.is(INITIALIZED));
        let is_disrupted = |claim: &&Arc<Claim>| {
            self.is_leaving(view, claim)
                || !view.node_of(claim).is_some_and(|it| nodes::is_ready(it))
        };
        let size = working().filter(|claim| !claim.is(INSTANCE_TERMINATING)).count();
        let mut limit = budget::limit(pool.spec.disruption.budgets.as_deref(), size);
        if step.autoscaler.has(BUDGET_OVERRUN) {
            limit = limit.saturating_add(1);
        }
        working().filter(is_disrupted).count() < limit
    }

    /// `None` if its pods would have nowhere to go, or if provisioning has work to do first.
    fn replacements<'s>(
        &self,
        step: &'s Step,
        claim: &Claim,
        node: &Node,
    ) -> Option<Vec<NewClaim<'s>>> {
        let view = &*step.view;
        let leaving = |other: &Claim| self.is_leaving(view, other);
        let mut simulation = provisioning::simulation(step, |other| {
            leaving(other) || other.metadata.uid == claim.metadata.uid
        });
        simulation.place(provisioning::unscheduled(view, leaving));
        if !simulation.new_claims.is_empty() {
            return None;
        }
        simulation.forget_uninitialized();
        let own = view.pods_on(node).iter().filter(|pod| pods::is_reschedulable(pod));
        simulation.place(own).then_some(simulation.new_claims)
    }
}

async fn start(
    step: &Step,
    claim: &Arc<Claim>,
    node: &Node,
    replacements: &[NewClaim<'_>],
) -> Result<Command> {
    let cluster = &step.autoscaler.cluster;
    let mut command = Command {
        id: Uuid::new_v4(),
        claim: claim.name_any(),
        node: node.name_any(),
        replacement_count: replacements.len(),
        awaited: Vec::new(),
        started: Instant::now(),
    };
    command.log(step).info("disrupting node(s)");
    let taints = nodes::taints_with(node, nodes::disrupted_taint());
    cluster.nodes.patch(node, json!({"spec": {"taints": taints}})).await?;
    cluster
        .edit_conditions(claim, |it| it.set(DISRUPTION_REASON, Status::True, DRIFTED, DRIFTED))
        .await?;
    for replacement in replacements {
        let created = provisioning::create(step, replacement).await?;
        cluster.publish_event(&created, "DisruptionLaunching", "Launching NodeClaim: Drifted");
        command.awaited.push(created.name_any());
    }
    Ok(command)
}

async fn release(step: &Step, claim: &Arc<Claim>) -> Result<()> {
    let cluster = &step.autoscaler.cluster;
    if let Some(node) =
        step.view.node_of(claim).filter(|it| nodes::has_taint(it, keys::DISRUPTED_TAINT))
    {
        let taints = nodes::taints_without(node, keys::DISRUPTED_TAINT);
        cluster.nodes.patch(node, json!({"spec": {"taints": taints}})).await?;
    }
    cluster.edit_conditions(claim, |it| it.remove(DISRUPTION_REASON)).await.map(drop)
}

impl Command {
    /// `None` while it has to wait.
    fn verdict(&mut self, step: &Step) -> Option<Result<()>> {
        if step.autoscaler.has(EARLY_DELETE) {
            return Some(Ok(()));
        }
        let view = &step.view;
        self.awaited.retain(|name| !view.claim(name).is_some_and(|claim| claim.is(INITIALIZED)));
        if self.awaited.is_empty() {
            Some(Ok(()))
        } else if self.awaited.iter().any(|name| view.claim(name).is_none()) {
            Some(Err(anyhow!("replacement was deleted")))
        } else {
            (self.started.elapsed() > COMMAND_TIMEOUT)
                .then(|| Err(anyhow!("command reached timeout")))
        }
    }

    async fn finish(&self, step: &Step) -> Result<()> {
        if let Some(claim) = step.view.claim(&self.claim) {
            step.autoscaler.cluster.claims.delete(claim).await?;
            step.autoscaler.cluster.publish_event(
                claim,
                "DisruptionTerminating",
                "Disrupting NodeClaim: Drifted",
            );
        }
        self.log(step).debug("command succeeded");
        Ok(())
    }

    fn log(&self, step: &Step) -> Log {
        let Self { id, claim, node, replacement_count, .. } = self;
        let decision = if *replacement_count == 0 { "delete" } else { "replace" };
        (step.log.with("command", format!("{DRIFTED}/{id}: {decision}: [{node}]")))
            .with("decision", decision)
            .with(
                "disrupted-nodes",
                json!([{"Node": {"name": node}, "NodeClaim": {"name": claim}}]),
            )
            .with("replacement-node-count", *replacement_count)
    }
}

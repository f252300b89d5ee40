//! Takes a script's steps.

mod agents;
mod apply;
mod conditions;
mod observe;
mod restore;
mod scoping;
mod settle;
mod trial;

use std::{
    collections::BTreeMap,
    sync::{Arc, MutexGuard, PoisonError},
};

use anyhow::Context;
use plumbline_history::{Action, Notice};
use plumbline_world::{Injected, Result, Stop, World};
use serde_json::json;

pub use self::{
    apply::Refusal,
    observe::{Observation, Observations},
    settle::{unplaced_pods, workload_of},
    trial::{TRIAL_LABEL, Trial},
};
use crate::{
    Script, Step,
    format::{Name, NoticeKind, Role},
    manifests::{Manifest, ObjectId},
};

struct Player<'a> {
    world: &'a World,
    script: &'a Script,
    /// Each object as it was last given, whether or not the API server took it.
    given: BTreeMap<ObjectId, Manifest>,
    /// Karpenter's own, as the API server answered with them.
    stored: BTreeMap<ObjectId, serde_json::Value>,
    refusals: BTreeMap<ObjectId, Refusal>,
    faults: BTreeMap<String, Injected<'a>>,
    /// How many records there were when the last action began.
    last_action: usize,
}

pub async fn script(script: Arc<Script>, world: &World) -> Result {
    let (given, stored, refusals, faults) = Default::default();
    let player = Player { world, script: &script, given, stored, refusals, faults, last_action: 0 };
    tokio::select! {
        outcome = player.play() => outcome,
        never = agents::play(world, &script) => match never {},
    }
}

impl<'a> Player<'a> {
    async fn play(mut self) -> Result {
        let (world, script) = (self.world, self.script);
        script.exercises.iter().try_for_each(|invariant| world.expect_exercised(*invariant))?;
        script.breaks.iter().for_each(|outcome| world.expect_any_failure(*outcome));
        if let Some(mirror) = &script.mirror {
            self.restore(mirror).await?;
        }
        for step in &script.steps {
            if !matches!(step, Step::Wait(_) | Step::Expect(_) | Step::Pause(_) | Step::Settle) {
                self.last_action = self.records();
            }
            let outcome = self.take(step).await;
            if let Err(Stop::GaveUp { .. }) = outcome {
                let last = self.observe().ok();
                self.observations().last = last;
            }
            outcome?;
        }
        Ok(())
    }

    async fn take(&mut self, step: &Step) -> Result {
        let world = self.world;
        match step {
            Step::Apply(apply) => self.apply_step(&apply.manifests, apply.may_be_refused).await?,
            Step::Patch { object, merge } => {
                world.step(format!("patch {object}"));
                self.patch(object, &merge.clone().into()).await?;
            }
            Step::Scale { object, replicas } => {
                world.step(format!("scale {object} to {replicas}"));
                self.patch(object, &json!({"spec": {"replicas": replicas}})).await?;
            }
            Step::Delete(name) => self.object(self.find(name, Role::Any)?).delete().await?,
            Step::DeleteNode(filter) => self.node(filter).await?.delete_node().await?,
            Step::DeleteClaim(filter) => self.node(filter).await?.delete_claim().await?,
            Step::Interrupt { node, notice } => {
                let instance = self.node(node).await?.instance_id().await?;
                let notice = match notice {
                    NoticeKind::SpotWarning => Notice::SpotWarning(instance),
                    NoticeKind::Rebalance => Notice::Rebalance(instance),
                    NoticeKind::ScheduledChange => Notice::ScheduledChange(vec![instance]),
                };
                world.notify(notice).await?;
            }
            Step::Upgrade => {
                world.step("upgrade the CRDs and the controller");
                world.perform(Action::UpgradeController).await?;
                self.validate_again().await?;
            }
            Step::UpgradeKeepingCrds => {
                world.step("upgrade the controller alone");
                world.simulation()?.keep_crds().await?;
                world.perform(Action::UpgradeController).await?;
            }
            Step::RestartController => world.restart_controller().await?,
            Step::Inject(inject) => {
                let injected = world.faults().inject(inject.injection()).await?;
                self.faults.extend(inject.name.clone().map(|name| (name, injected)));
            }
            Step::Heal(name) => self.fault(name)?.heal().await?,
            Step::Wait(condition) => self.wait(condition).await?,
            Step::Expect(condition) => self.expect(condition).await?,
            Step::Pause(time) => world.pause((*time).into(), "as the scenario says").await,
            Step::Settle => self.settle().await?,
            Step::TryPools { wakes_workloads } => self.try_pools(*wakes_workloads).await?,
            Step::Observe => {
                let observation = self.observe()?;
                self.observations().states.push(observation);
            }
        }
        Ok(())
    }

    fn find(&self, name: &Name, role: Role) -> anyhow::Result<&ObjectId> {
        name.among(self.given.keys(), role).map_err(anyhow::Error::msg)
    }

    fn fault(&self, name: &str) -> anyhow::Result<&Injected<'a>> {
        self.faults.get(name).with_context(|| format!("no fault is named {name}"))
    }

    fn records(&self) -> usize {
        self.world.look(|view| view.history.records.len())
    }

    fn observations(&self) -> MutexGuard<'_, Observations> {
        self.script.observations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

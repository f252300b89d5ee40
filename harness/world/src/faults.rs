use std::collections::BTreeSet;

use jiff::SignedDuration;
use plumbline_history::*;

use crate::{Node, Result, View, World};

/// What a scenario has injected and not yet healed.
#[derive(Default)]
pub(crate) struct FaultState {
    injected: u32,
    active: BTreeSet<FaultId>,
    controller_is_killed: bool,
}

pub struct Faults<'w>(&'w World);

/// A fault that is active until it is healed or the scenario ends.
pub struct Injected<'w> {
    world: &'w World,
    id: FaultId,
}

impl World {
    pub fn faults(&self) -> Faults<'_> {
        Faults(self)
    }

    pub async fn perform(&self, action: Action) -> Result {
        match action {
            Action::KillController => self.state().faults.controller_is_killed = true,
            Action::StartController => self.state().faults.controller_is_killed = false,
            _ => {}
        }
        self.record(Script::Act(action.clone()));
        Ok(self.sandbox.perform(action).await?)
    }

    pub async fn restart_controller(&self) -> Result {
        self.perform(Action::KillController).await?;
        self.perform(Action::StartController).await
    }

    /// Sends a message to the interruption queue.
    pub async fn notify(&self, notice: Notice) -> Result {
        self.perform(Action::SendNotice(notice)).await
    }

    /// Waits until the controller has deleted every message that was sent so far.
    pub async fn queue_drained(&self) -> Result {
        if !self.records(Source::Queue) {
            self.pause(self.deadlines.limits.reaction, "for the queue to be read").await;
            return Ok(());
        }
        self.until_true("the queue to be empty", |view| {
            let mut waiting = BTreeSet::new();
            for event in view.events() {
                match event {
                    Event::Queue(QueueEvent::Sent { message, .. }) => waiting.insert(message),
                    Event::Queue(QueueEvent::Deleted { message }) => waiting.remove(message),
                    _ => false,
                };
            }
            waiting.is_empty()
        })
        .await
    }

    /// Before v1.1 the lifecycle controller ignores updates to a claim, so it sees a back-dated one
    /// only when it starts.
    pub(crate) async fn restart_old_release(&self) -> Result {
        if !self.runs_at_least(1, 1) {
            self.restart_controller().await?;
        }
        Ok(())
    }

    pub(crate) async fn heal_everything(&self) -> Result {
        let active = self.state().faults.active.clone();
        for id in active {
            Injected { world: self, id }.heal().await?;
        }
        if self.state().faults.controller_is_killed {
            self.perform(Action::StartController).await?;
        }
        Ok(())
    }
}

impl<'w> Faults<'w> {
    pub async fn inject(&self, injection: Injection) -> Result<Injected<'w>> {
        let world = self.0;
        let id = {
            let faults = &mut world.state().faults;
            faults.injected += 1;
            faults.active.insert(FaultId(faults.injected));
            FaultId(faults.injected)
        };
        let injected = FaultEvent::Injected { id, injection: injection.clone() };
        world.recorder.record(Event::Fault(injected));
        world.sandbox.inject(id, injection).await?;
        Ok(Injected { world, id })
    }

    pub async fn once(&self, fault: Fault) -> Result<Injected<'w>> {
        self.times(1, fault).await
    }

    pub async fn times(&self, times: u32, fault: Fault) -> Result<Injected<'w>> {
        self.inject(Injection { fault, skip: 0, times: Some(times) }).await
    }

    pub async fn until_healed(&self, fault: Fault) -> Result<Injected<'w>> {
        self.inject(Injection { fault, skip: 0, times: None }).await
    }

    /// Disturbs the boot of the next instance.
    pub async fn next_boot(&self, boot: Boot) -> Result<Injected<'w>> {
        self.once(Fault::Boot(boot)).await
    }

    /// Has the node's kubelet report a condition, as having changed `age` ago.
    pub async fn report(
        &self,
        node: &Node<'_>,
        (condition, status): (&str, Status),
        age: SignedDuration,
    ) -> Result {
        let name = node.name().await?;
        let action = Action::ReportCondition {
            node: name.clone(),
            condition: condition.to_owned(),
            status,
            age,
        };
        self.0.perform(action).await?;
        let is_reported = |view: &View| {
            let Some(node) = view.cluster.nodes.get(&name) else { return true };
            node.conditions.get(condition).is_some_and(|it| it.status == status)
        };
        self.0.until_true(&format!("{name} to report {condition}={status:?}"), is_reported).await
    }
}

impl Injected<'_> {
    /// Waits until the fault first takes effect, and names its target.
    pub async fn struck(&self) -> Result<String> {
        self.struck_times(1).await
    }

    pub fn has_struck(&self) -> bool {
        let is_hit = |event: &Event| matches!(event, Event::Fault(FaultEvent::Struck { id, .. }) if *id == self.id);
        self.world.look(|view| view.events().any(is_hit))
    }

    pub async fn struck_times(&self, times: usize) -> Result<String> {
        let what = format!("hit {times} of fault {}", self.id.0);
        let target = self.world.until(&what, |view| {
            let mut targets = view.events().filter_map(|event| match event {
                Event::Fault(FaultEvent::Struck { id, target }) if *id == self.id => Some(target),
                _ => None,
            });
            targets.nth(times.saturating_sub(1)).cloned()
        });
        target.await
    }

    pub async fn heal(&self) -> Result {
        if self.world.state().faults.active.remove(&self.id) {
            self.world.recorder.record(Event::Fault(FaultEvent::Healed { id: self.id }));
            self.world.sandbox.heal(self.id).await?;
        }
        Ok(())
    }
}

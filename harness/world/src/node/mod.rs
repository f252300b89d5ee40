mod act;
mod check;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use plumbline_history::{
    self as history, Claim, Conditions, Event, Instance, InstanceId, Lifecycle, Milestone, keys,
};

use crate::{Result, View, World};

/// A claim, with the instance and the Node that it gets.
#[derive(Clone)]
pub struct Node<'w> {
    pub(crate) world: &'w World,
    claim: String,
}

impl World {
    pub fn node(&self, claim: &str) -> Node<'_> {
        Node { world: self, claim: claim.to_owned() }
    }

    pub async fn first_claim(&self) -> Result<Node<'_>> {
        self.claim_besides(&[]).await
    }

    /// The oldest claim that is not one of `known`, even if it is gone again.
    pub async fn claim_besides(&self, known: &[&Node<'_>]) -> Result<Node<'_>> {
        let is_new = |name: &&str| known.iter().all(|node| node.claim != *name);
        let name =
            self.until("a new claim", |view| view.claims_ever().find(is_new).map(str::to_owned));
        Ok(self.node(&name.await?))
    }
}

impl<'w> Node<'w> {
    pub fn claim_name(&self) -> &str {
        &self.claim
    }

    pub async fn reaches(&self, milestone: Milestone) -> Result<Timestamp> {
        self.reaches_within(SignedDuration::ZERO, milestone).await
    }

    /// As [`Node::reaches`], when a timer of Karpenter's has to run out first.
    pub async fn reaches_within(
        &self,
        timer: SignedDuration,
        milestone: Milestone,
    ) -> Result<Timestamp> {
        let what = format!("{} to reach {milestone:?}", self.claim);
        self.world
            .until_within(timer, &what, |view| Some(self.lifecycle(view)?.reached(milestone)?.at))
            .await
    }

    pub fn reached(&self, milestone: Milestone) -> Option<Timestamp> {
        self.world.look(|view| Some(self.lifecycle(view)?.reached(milestone)?.at))
    }

    /// Waits for the claim's deletion. The time is the API server's, which Karpenter counts from:
    /// cut to the second, but never late as a watch can be.
    pub async fn deletion_stamp(&self) -> Result<Timestamp> {
        let stamp = |view: &View| self.claim_states(view).find_map(|it| it.meta.deleting);
        self.world.until(&format!("{} to be deleted", self.claim), stamp).await
    }

    pub async fn gone(&self) -> Result {
        self.reaches(Milestone::ClaimGone).await.map(drop)
    }

    /// Waits until some state of the claim, past or present, passes `test`.
    pub async fn claim_when(
        &self,
        what: &str,
        test: impl Fn(&Claim) -> bool,
    ) -> Result<Arc<Claim>> {
        let what = format!("{} to {what}", self.claim);
        self.world.until(&what, |view| self.claim_states(view).rfind(|it| test(it)).cloned()).await
    }

    /// The claim as it was last seen.
    pub async fn claim(&self) -> Result<Arc<Claim>> {
        self.claim_when("exist", |_| true).await
    }

    /// Waits until some state of the Node, past or present, passes `test`.
    pub async fn node_when(
        &self,
        what: &str,
        test: impl Fn(&history::Node) -> bool,
    ) -> Result<Arc<history::Node>> {
        let what = format!("the Node of {} to {what}", self.claim);
        self.world.until(&what, |view| self.node_states(view).rfind(|it| test(it)).cloned()).await
    }

    pub async fn name(&self) -> Result<String> {
        Ok(self.node_when("exist", |_| true).await?.meta.name.clone())
    }

    /// A label of the Node once it is registered.
    pub async fn label(&self, key: &str) -> Result<Option<String>> {
        let node = self.node_when("be registered", |it| it.meta.label(keys::REGISTERED).is_some());
        Ok(node.await?.meta.label(key).map(str::to_owned))
    }

    pub async fn instance_id(&self) -> Result<InstanceId> {
        let what = format!("{} to have an instance", self.claim);
        self.world.until(&what, |view| self.lifecycle(view)?.instance.clone()).await
    }

    pub async fn instance(&self) -> Result<Arc<Instance>> {
        let id = self.instance_id().await?;
        let what = format!("instance {id} to be seen");
        self.world.until(&what, |view| view.cluster.instances.get(&id).cloned()).await
    }

    /// Waits until a disruption has picked it.
    pub async fn tainted(&self) -> Result {
        self.node_when("be tainted", is_tainted).await.map(drop)
    }

    /// Waits until it has lost the taint again, however briefly.
    pub async fn released(&self) -> Result {
        let what = format!("the Node of {} to lose its taint", self.claim);
        let was_released = |view: &View| {
            self.node_states(view).skip_while(|it| !is_tainted(it)).any(|it| !is_tainted(it))
        };
        self.world.until_true(&what, was_released).await
    }

    /// A node stops counting against a budget once its instance is told to end.
    pub(crate) fn is_disrupted_in(&self, cluster: &history::Cluster) -> bool {
        cluster.claims.get(&self.claim).is_some_and(|claim| {
            let node = claim.node.as_ref().and_then(|name| cluster.nodes.get(name));
            let is_picked = claim.meta.deleting.is_some() || node.is_some_and(|it| is_tainted(it));
            is_picked
                && node.is_some()
                && !claim.conditions.is_true(Conditions::INSTANCE_TERMINATING)
        })
    }

    fn lifecycle<'v>(&self, view: &'v View) -> Option<&'v Lifecycle> {
        view.lives.of_claim(&self.claim)
    }

    fn claim_states<'v>(&self, view: &'v View) -> impl DoubleEndedIterator<Item = &'v Arc<Claim>> {
        view.events().filter_map(|event| match event {
            Event::Claim(change) => Some(change.object()).filter(|it| it.meta.name == self.claim),
            _ => None,
        })
    }

    fn node_states<'v>(
        &self,
        view: &'v View,
    ) -> impl DoubleEndedIterator<Item = &'v Arc<history::Node>> {
        let name = self.lifecycle(view).and_then(|lifecycle| lifecycle.node.as_ref());
        view.events().filter_map(move |event| match event {
            Event::Node(change) => Some(change.object()).filter(|it| Some(&it.meta.name) == name),
            _ => None,
        })
    }
}

fn is_tainted(node: &history::Node) -> bool {
    node.has_taint(keys::DISRUPTED_TAINT)
}

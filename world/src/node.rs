use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use plumbline_history::{
    self as history, Claim, Conditions, Event, Instance, InstanceId, Kind, Lifecycle, Milestone,
    Script, keys,
};
use serde_json::json;

use crate::{Object, Resource, Result, View, World};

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
            .until_within(timer, &what, |view| Some(self.life(view)?.reached(milestone)?.at))
            .await
    }

    pub fn reached(&self, milestone: Milestone) -> Option<Timestamp> {
        self.world.look(|view| Some(self.life(view)?.reached(milestone)?.at))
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
        self.world.until(&what, |view| self.life(view)?.instance.clone()).await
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

    /// Demands that it has been neither tainted nor deleted so far.
    pub fn check_spared(&self, why: &str) {
        let tainted = self.world.look(|view| self.node_states(view).any(|it| is_tainted(it)));
        let deleted = self.reached(Milestone::Deleting).is_some();
        let seen = if deleted {
            "deleted"
        } else if tainted {
            "tainted"
        } else {
            "left alone"
        };
        self.check(&format!("is left alone {why}"), !tainted && !deleted, format_args!("{seen}"));
    }

    /// Demands that it has not reached a milestone so far.
    pub fn check_not_yet(&self, milestone: Milestone, why: &str) {
        let reached = self.reached(milestone);
        self.check(&format!("does not reach {milestone:?} {why}"), reached.is_none(), reached);
    }

    pub async fn check_label(&self, key: &str, wanted: &str) -> Result {
        let seen = self.label(key).await?;
        self.check(&format!("has the label {key}={wanted}"), seen.as_deref() == Some(wanted), seen);
        Ok(())
    }

    /// Demands that it was picked by a graceful disruption for this reason, where the release says.
    pub async fn check_disrupted_as(&self, reason: &str) -> Result {
        self.gone().await?;
        if self.world.look(View::version).is_some_and(|it| it < history::Version::new(1, 2, 0)) {
            return Ok(());
        }
        let seen = self.world.look(|view| {
            let mut states = self.claim_states(view).rev();
            states.find_map(|it| {
                Some(it.conditions.get(Conditions::DISRUPTION_REASON)?.message.clone())
            })
        });
        self.check(&format!("is disrupted as {reason}"), seen.as_deref() == Some(reason), seen);
        Ok(())
    }

    /// Waits until it is marked as drifted, and demands that it is for this reason.
    pub async fn check_drifts_as(&self, reason: &str) -> Result {
        let claim =
            self.claim_when("drift", |it| it.conditions.is_true(Conditions::DRIFTED)).await?;
        let seen = claim.conditions.get(Conditions::DRIFTED).map(|it| it.reason.as_str());
        self.check(&format!("drifts as {reason}"), seen == Some(reason), seen);
        Ok(())
    }

    pub async fn check_requests_cpu(&self, wanted: &str) -> Result {
        let claim = self.claim().await?;
        let seen = claim.requests.get("cpu").map(String::as_str);
        self.check(&format!("asks for {wanted} CPUs"), seen == Some(wanted), seen);
        Ok(())
    }

    /// `what` continues a sentence that starts with the claim's name.
    pub fn check(&self, what: &str, met: bool, seen: impl std::fmt::Debug) {
        self.world.check_of(&[&self.claim], &format!("{} {what}", self.claim), met, seen);
    }

    pub fn claim_object(&self) -> Object<'w> {
        self.world.object(Resource::claims(self.world.scope()), &self.claim)
    }

    pub async fn node_object(&self) -> Result<Object<'w>> {
        Ok(self.world.object(Resource::nodes(self.world.scope()), &self.name().await?))
    }

    pub async fn delete_claim(&self) -> Result {
        self.claim_object().delete().await
    }

    pub async fn delete_node(&self) -> Result {
        self.node_object().await?.delete().await
    }

    pub async fn set_protected(&self, is_protected: bool) -> Result {
        self.world
            .step(format!("set do-not-disrupt to {is_protected} on the Node of {}", self.claim));
        let value = is_protected.then_some("true");
        let patch = json!({"metadata": {"annotations": {keys::DO_NOT_DISRUPT: value}}});
        self.node_object().await?.patch(patch).await
    }

    pub async fn add_taint(&self, key: &str, effect: &str) -> Result {
        self.world.step(format!("put {key}:{effect} on the Node of {}", self.claim));
        let add = |node: &mut serde_json::Value| {
            let mut taints = node["spec"]["taints"].as_array().cloned().unwrap_or_default();
            taints.push(json!({"key": key, "effect": effect}));
            node["spec"]["taints"] = taints.into();
        };
        self.node_object().await?.edit(add).await
    }

    pub async fn remove_taint(&self, key: &str) -> Result {
        self.world.step(format!("take {key} off the Node of {}", self.claim));
        let remove = |node: &mut serde_json::Value| {
            if let Some(taints) = node["spec"]["taints"].as_array_mut() {
                taints.retain(|taint| taint["key"] != key);
            }
        };
        self.node_object().await?.edit(remove).await
    }

    /// Makes the claim look as if it had been waiting `age` for this condition.
    pub async fn backdate(&self, condition: &str, age: SignedDuration) -> Result {
        let claim =
            self.claim_when("report its progress", |it| it.conditions.get(condition).is_some());
        let since = claim.await?.conditions.get(condition).and_then(|it| it.since);
        let wanted = self.world.now() - age;
        let by = since.map_or(age, |since| since.duration_since(wanted));
        self.world.note(Script::Backdate { kind: Kind::Claim, name: self.claim.clone(), by });
        let rewrite = |status: &mut serde_json::Value| {
            let conditions = status["conditions"].as_array_mut().into_iter().flatten();
            for found in conditions.filter(|it| it["type"] == condition) {
                found["lastTransitionTime"] = format!("{wanted:.0}").into();
            }
        };
        self.claim_object().edit_status(rewrite).await?;
        self.world.wake_old_release().await
    }

    /// Brings the claim within seconds of the 15 minutes that it has to register.
    pub async fn run_out_registration(&self) -> Result {
        self.reaches(Milestone::Launched).await?;
        // The controller writes the status twice after a launch, from its own copy.
        self.world.pause(SignedDuration::from_secs(3), "for a Node that does not come").await;
        self.backdate(Conditions::REGISTERED, SignedDuration::from_secs(15 * 60 - 3)).await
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

    fn life<'v>(&self, view: &'v View) -> Option<&'v Lifecycle> {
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
        let name = self.life(view).and_then(|life| life.node.as_ref());
        view.events().filter_map(move |event| match event {
            Event::Node(change) => Some(change.object()).filter(|it| Some(&it.meta.name) == name),
            _ => None,
        })
    }
}

fn is_tainted(node: &history::Node) -> bool {
    node.has_taint(keys::DISRUPTED_TAINT)
}

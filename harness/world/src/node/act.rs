//! What a scenario can do to one node.

use jiff::SignedDuration;
use plumbline_history::{Conditions, Kind, Milestone, Script, keys};
use serde_json::json;

use super::Node;
use crate::{Object, Resource, Result};

impl<'w> Node<'w> {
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
        self.world.record(Script::Backdate { kind: Kind::Claim, name: self.claim.clone(), by });
        let rewrite = |status: &mut serde_json::Value| {
            let conditions = status["conditions"].as_array_mut().into_iter().flatten();
            for found in conditions.filter(|it| it["type"] == condition) {
                found["lastTransitionTime"] = format!("{wanted:.0}").into();
            }
        };
        self.claim_object().edit_status(rewrite).await?;
        self.world.restart_old_release().await
    }

    /// Brings the claim within seconds of the 15 minutes that it has to register, and checks that
    /// it outlives the fourteenth.
    pub async fn run_out_registration(&self) -> Result {
        self.reaches(Milestone::Launched).await?;
        // The controller writes the status twice after a launch, from its own copy.
        self.world.pause(SignedDuration::from_secs(3), "for a Node that does not come").await;
        self.backdate(Conditions::REGISTERED, SignedDuration::from_mins(14)).await?;
        self.world.pause(SignedDuration::from_secs(2), "with a minute left").await;
        self.check_not_yet(Milestone::Deleting, "before its 15 minutes are up");
        if self.reached(Milestone::Deleting).is_some() {
            return Ok(());
        }
        self.backdate(Conditions::REGISTERED, SignedDuration::from_secs(15 * 60 - 3)).await
    }
}

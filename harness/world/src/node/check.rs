//! What a scenario can check of one node.

use std::ops::Range;

use plumbline_history::{Conditions, Milestone};

use super::{Node, is_tainted};
use crate::Result;

impl Node<'_> {
    /// Checks that it has been neither tainted nor deleted so far.
    pub fn check_undisturbed(&self, why: &str) {
        let disturbance = self.disturbance();
        let seen = disturbance.unwrap_or("left alone");
        self.check(&format!("is left alone {why}"), disturbance.is_none(), format_args!("{seen}"));
    }

    /// Whether it has been tainted or deleted so far.
    pub fn is_disturbed(&self) -> bool {
        self.disturbance().is_some()
    }

    fn disturbance(&self) -> Option<&'static str> {
        let tainted = self.world.look(|view| self.node_states(view).any(|it| is_tainted(it)));
        self.reached(Milestone::Deleting).map(|_| "deleted").or(tainted.then_some("tainted"))
    }

    /// Waits until it is tainted, and demands that.
    pub async fn must_be_picked(&self, why: &str) -> Result {
        self.must(&format!("is picked {why}"), self.tainted()).await
    }

    /// As [`crate::World::must`], where `what` continues a sentence that starts with the claim's name.
    pub async fn must<T>(&self, what: &str, wait: impl Future<Output = Result<T>>) -> Result<T> {
        self.world.must_of(&[&self.claim], &format!("{} {what}", self.claim), wait).await
    }

    /// Checks that it has not reached a milestone so far.
    pub fn check_not_yet(&self, milestone: Milestone, why: &str) {
        let reached = self.reached(milestone);
        self.check(&format!("does not reach {milestone:?} {why}"), reached.is_none(), reached);
    }

    pub async fn check_label(&self, key: &str, wanted: &str) -> Result {
        let seen = self.label(key).await?;
        self.check(&format!("has the label {key}={wanted}"), seen.as_deref() == Some(wanted), seen);
        Ok(())
    }

    /// Checks that it was picked by a graceful disruption for this reason, where the release says.
    pub async fn check_disrupted_as(&self, reason: &str) -> Result {
        self.must_be_picked(&format!("as {reason}")).await?;
        self.gone().await?;
        if !self.world.runs_at_least(1, 2) {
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

    /// Waits until it is marked as drifted, and checks that it is for this reason.
    pub async fn check_drifts_as(&self, reason: &str) -> Result {
        let drifted = self.claim_when("drift", |it| it.conditions.is_true(Conditions::DRIFTED));
        let claim = self.must("drifts", drifted).await?;
        let seen = claim.conditions.get(Conditions::DRIFTED).map(|it| it.reason.as_str());
        self.check(&format!("drifts as {reason}"), seen == Some(reason), seen);
        Ok(())
    }

    /// A range, since the cluster's own daemons add a little.
    pub async fn check_requests_cpu(&self, millicores: Range<u64>) -> Result {
        let claim = self.claim().await?;
        let seen = claim.requests.get("cpu").and_then(|cpu| plumbline_quantity::thousandths(cpu));
        self.check(
            &format!("asks for {millicores:?} millicores"),
            seen.is_some_and(|it| millicores.contains(&it)),
            seen,
        );
        Ok(())
    }

    /// `what` continues a sentence that starts with the claim's name.
    pub fn check(&self, what: &str, met: bool, seen: impl std::fmt::Debug) {
        self.world.check_of(&[&self.claim], &format!("{} {what}", self.claim), met, seen);
    }
}

//! What a scenario can check of one node.

use std::ops::Range;

use plumbline_history::{self as history, Conditions, Milestone};

use super::{Node, is_tainted};
use crate::{Result, View};

impl Node<'_> {
    /// Checks that it has been neither tainted nor deleted so far.
    pub fn check_undisturbed(&self, why: &str) {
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

    /// Waits until it is marked as drifted, and checks that it is for this reason.
    pub async fn check_drifts_as(&self, reason: &str) -> Result {
        let claim =
            self.claim_when("drift", |it| it.conditions.is_true(Conditions::DRIFTED)).await?;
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

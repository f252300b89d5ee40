//! Why a drifted node is still there.

use std::sync::Arc;

use plumbline_history::{Claim, Conditions, Event};
use plumbline_reports::rehearsal::{BlockCause, Blocked};
use plumbline_steps::obstacles::{Obstacle, obstacle};

use super::Phase;

impl Phase<'_> {
    pub(super) fn blocked(&self) -> Vec<Blocked> {
        let is_left = |claim: &&Arc<Claim>| {
            claim.conditions.is_true(Conditions::DRIFTED)
                && self.tried.claims.contains_key(&claim.meta.name)
        };
        let entry = |claim: &Arc<Claim>| {
            let obstacle = obstacle(&self.settled, claim, self.settled_at());
            let (cause, mut reason) =
                obstacle.as_ref().map_or_else(|| self.other_cause(claim), in_words);
            let until = obstacle.and_then(|it| it.until());
            reason.extend(
                until.map(|until| format!(" until {}", until.strftime("%Y-%m-%d %H:%M UTC"))),
            );
            if let Some(deadline) = claim.termination_deadline() {
                reason += &format!(
                    "; its drain waits until {deadline}, and then deletes the pod regardless"
                );
            }
            let (node, pool) = (claim.node.clone(), claim.meta.pool().unwrap_or_default().into());
            Blocked { claim: claim.meta.name.clone(), node, pool, cause, reason, until }
        };
        // Where the fleet never came to rest, a node that nothing holds may only be waiting its turn.
        let is_certain = |it: &Blocked| self.trial.is_some() || it.cause != BlockCause::Other;
        self.settled.claims.values().filter(is_left).map(entry).filter(is_certain).collect()
    }

    fn other_cause(&self, claim: &Claim) -> (BlockCause, String) {
        let mut said = self.until_settled().iter().rev().filter_map(|record| match &record.event {
            Event::KubeEvent(it)
                if it.reason == "DisruptionBlocked" && it.object == claim.meta.name =>
            {
                Some(&it.message)
            }
            _ => None,
        });
        let pool = claim.meta.pool();
        let is_stuck = |it: &Arc<Claim>| it.meta.pool() == pool && it.meta.deleting.is_some();
        match said.find(|it| it.contains("would schedule")) {
            _ if claim.meta.deleting.is_some() => {
                (BlockCause::Other, "its deletion does not end".into())
            }
            Some(message) => (BlockCause::NoPool, format!("no pool can take its pods. {message}")),
            None if self.settled.claims.values().any(is_stuck) => (
                BlockCause::Other,
                "nodes that cannot finish their drain use up its pool's budget".into(),
            ),
            None => (
                BlockCause::Other,
                "the controller does not replace it, and does not say why".into(),
            ),
        }
    }
}

fn in_words(obstacle: &Obstacle) -> (BlockCause, String) {
    match obstacle {
        Obstacle::ProtectedNode => (BlockCause::DoNotDisrupt, "the Node has do-not-disrupt".into()),
        Obstacle::ProtectedPod { pod, .. } => {
            (BlockCause::DoNotDisrupt, format!("the pod {pod} has do-not-disrupt"))
        }
        Obstacle::PodBudgets { pod, budgets } => (
            BlockCause::Pdb,
            match &budgets[..] {
                [budget] => format!("the PDB {budget} allows no eviction"),
                several => format!(
                    "the pod {pod} cannot be evicted, since it has several PDBs: {}",
                    several.join(", ")
                ),
            },
        ),
        Obstacle::ZeroBudget => (BlockCause::ZeroBudget, "its pool has a budget of zero".into()),
        Obstacle::Schedule { .. } => {
            (BlockCause::ScheduledBudget, "a scheduled budget holds it back".into())
        }
    }
}

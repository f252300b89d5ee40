use std::collections::BTreeSet;

use jiff::SignedDuration;
use plumbline_history::{Conditions, Event, InstanceId, Script, Source};
use plumbline_invariants::SKEW;

use crate::{Deadlines, Result, Stop, View, World};

/// An instance with no claim is collected 30 s after its launch, by a pass every 2 minutes.
const COLLECTION_TIME: SignedDuration = SignedDuration::from_secs(150);
/// Separate watches have no common order, so a match counts only once it has lasted.
const QUIET_TIME: SignedDuration = SignedDuration::from_millis(700);

impl World {
    /// Heals every injected fault, and gives claims, Nodes and instances time to match.
    pub async fn settle(&self) -> Result {
        self.heal_everything().await?;
        let Deadlines { wait, limits } = self.deadlines;
        // Twice the tolerance, so that a stray is overdue by the time that it counts as a leak.
        let collection = COLLECTION_TIME + limits.reaction + SKEW * 2;
        let beyond_wait = collection.unsigned_abs().saturating_sub(wait);
        let settled = self.until_within(beyond_wait.try_into()?, "the cluster to settle", |view| {
            (self.is_quiet(view) && match_one_to_one(view)).then_some(())
        });
        match settled.await {
            Err(stop @ Stop::GaveUp { .. }) if self.state().is_violated => return Err(stop),
            // What still does not match after all that time is for the judges.
            Ok(()) | Err(Stop::GaveUp { .. }) => self.record(Script::Settled),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    fn is_quiet(&self, view: &View) -> bool {
        let now = self.now();
        let records = view.history.records.iter().rev();
        !records.take_while(|record| now.duration_since(record.at) < QUIET_TIME).any(|record| {
            matches!(
                record.event,
                Event::Claim(_) | Event::Node(_) | Event::Instance(_) | Event::Fault(_)
            )
        })
    }
}

fn match_one_to_one(view: &View) -> bool {
    let cluster = &view.cluster;
    let claimed: Option<BTreeSet<InstanceId>> = (cluster.claims.values())
        .map(|claim| {
            let is_steady =
                claim.meta.deleting.is_none() && claim.conditions.is_true(Conditions::REGISTERED);
            claim.instance().filter(|_| is_steady)
        })
        .collect();
    let joined: Option<BTreeSet<InstanceId>> = (cluster.nodes.values())
        .filter(|node| node.meta.pool().is_some() || node.instance().is_some())
        .map(|node| node.instance().filter(|_| node.meta.deleting.is_none()))
        .collect();
    let running: BTreeSet<_> = view.live_instances().map(|instance| instance.id.clone()).collect();
    let sees_instances = view.history.header.coverage.contains(&Source::Instances);
    claimed.is_some() && claimed == joined && (!sees_instances || claimed == Some(running))
}

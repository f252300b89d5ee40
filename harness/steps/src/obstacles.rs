//! What keeps a node from being replaced.

use croner::Cron;
use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Budget, Claim, Cluster, DisruptionReason, Pod, Pool, keys};
use plumbline_invariants::analysis::{do_not_disrupt_until, is_drainable};

/// A schedule that stays closed for this long is taken never to open.
const HORIZON: SignedDuration = SignedDuration::from_hours(24 * 366);
const MOST_WINDOWS: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    ProtectedNode,
    /// With the end of the protection, where it has one.
    ProtectedPod {
        pod: String,
        until: Option<Timestamp>,
    },
    /// One that allows no eviction, or several, under which Kubernetes evicts nothing.
    PodBudgets {
        pod: String,
        budgets: Vec<String>,
    },
    ZeroBudget,
    Schedule {
        until: Timestamp,
    },
}

impl Obstacle {
    /// When it ends by itself.
    pub fn until(&self) -> Option<Timestamp> {
        match self {
            Self::ProtectedPod { until, .. } => *until,
            Self::Schedule { until } => Some(*until),
            _ => None,
        }
    }
}

/// The one that lasts longest, of those that the cluster's objects show.
pub fn obstacle(cluster: &Cluster, claim: &Claim, now: Timestamp) -> Option<Obstacle> {
    let is_draining = claim.meta.deleting.is_some();
    let mut found = Vec::new();
    let node = claim.node.as_ref().and_then(|name| cluster.nodes.get(name));
    if !is_draining {
        let is_protected =
            node.is_some_and(|it| it.meta.annotation(keys::DO_NOT_DISRUPT) == Some("true"));
        found.extend(is_protected.then_some(Obstacle::ProtectedNode));
    }
    // With a grace period a node is picked whatever its pods say, and its drain waits instead.
    if is_draining || claim.termination_grace.is_none() {
        let pods = node.into_iter().flat_map(|node| cluster.pods_on(&node.meta.name));
        found.extend(pods.filter_map(|pod| of_pod(cluster, pod, now)));
    }
    if !is_draining {
        let pool = claim.meta.pool().and_then(|name| cluster.pools.get(name));
        found.extend(pool.and_then(|pool| of_budgets(pool, now)));
    }
    found.into_iter().rev().max_by_key(|it| it.until().unwrap_or(Timestamp::MAX))
}

fn of_pod(cluster: &Cluster, pod: &Pod, now: Timestamp) -> Option<Obstacle> {
    if pod.is_terminal() || pod.meta.deleting.is_some() {
        return None;
    }
    let name = || pod.meta.name.clone();
    if let Some(until) = do_not_disrupt_until(pod).filter(|until| *until > now) {
        let until = (until < Timestamp::MAX).then_some(until);
        return Some(Obstacle::ProtectedPod { pod: name(), until });
    }
    if !is_drainable(pod) {
        return None;
    }
    let budgets =
        Vec::from_iter(cluster.pod_budgets.values().filter(|it| it.selects(pod) == Some(true)));
    let refuses = budgets.len() > 1 || budgets.iter().any(|it| it.disruptions_allowed == 0);
    let budgets = budgets.iter().map(|it| it.meta.name.clone());
    refuses.then(|| Obstacle::PodBudgets { pod: name(), budgets: budgets.collect() })
}

fn of_budgets(pool: &Pool, now: Timestamp) -> Option<Obstacle> {
    let closing = pool.budgets.iter().filter(|budget| {
        budget.nodes.trim_end_matches('%').parse() == Ok(0)
            && budget.reasons.as_ref().is_none_or(|it| it.contains(&DisruptionReason::Drifted))
    });
    let closing = Vec::from_iter(closing);
    let mut opens = now;
    for _ in 0..MOST_WINDOWS {
        match closing.iter().filter_map(|budget| closed_until(budget, opens)).max() {
            None => return (opens > now).then_some(Obstacle::Schedule { until: opens }),
            Some(end) if end.duration_since(now) > HORIZON => break,
            Some(end) => opens = end,
        }
    }
    Some(Obstacle::ZeroBudget)
}

/// The end of a window that `at` is in. Karpenter closes a pool whose schedule it cannot read.
fn closed_until(budget: &Budget, at: Timestamp) -> Option<Timestamp> {
    let window = || {
        let (schedule, length) =
            (budget.schedule.as_ref()?.parse::<Cron>().ok()?, budget.duration?);
        let earliest =
            chrono::DateTime::from_timestamp(at.checked_sub(length).ok()?.as_second(), 0)?;
        let start = schedule.find_next_occurrence(&earliest, false).ok()?.timestamp();
        let start = Timestamp::from_second(start).ok()?;
        Some((start, start.checked_add(length).ok()?))
    };
    let (start, end) = window().unwrap_or((Timestamp::MIN, Timestamp::MAX));
    (start <= at).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_delays_until_every_window_has_ended_unless_they_never_do() {
        let time = |text: &str| format!("2026-03-02T{text}:00Z").parse::<Timestamp>().unwrap();
        let zero = |schedule: &str, hours| Budget {
            nodes: "0".into(),
            schedule: Some(schedule.into()),
            duration: Some(SignedDuration::from_hours(hours)),
            reasons: None,
        };
        let at = |now, budgets: &[Budget]| {
            of_budgets(&Pool { budgets: budgets.into(), ..Pool::default() }, time(now))
        };
        let until = |text| Some(Obstacle::Schedule { until: time(text) });
        let office = zero("0 9 * * mon-fri", 8);

        assert_eq!(at("08:59", std::slice::from_ref(&office)), None);
        assert_eq!(at("09:00", std::slice::from_ref(&office)), until("17:00"));
        assert_eq!(at("17:00", std::slice::from_ref(&office)), None);
        assert_eq!(at("10:00", &[zero("0 16 * * *", 3), office.clone()]), until("19:00"));
        assert_eq!(at("10:00", &[zero("@daily", 24)]), Some(Obstacle::ZeroBudget));
        let always = Budget { nodes: "0%".into(), ..Budget::default() };
        assert_eq!(at("10:00", &[office, always.clone()]), Some(Obstacle::ZeroBudget));
        assert_eq!(
            at("10:00", &[Budget { reasons: Some(vec![DisruptionReason::Empty]), ..always }]),
            None
        );
    }
}

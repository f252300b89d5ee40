//! As `plain_rules`, for the outcomes that judge harm.

use plumbline_history::*;
use plumbline_invariants::*;

use super::{
    plain_rules::Rule::{self, OfClaim, OfRun},
    trace::{Step, Subject, Trace},
};
use crate::builder::secs;

pub const OUTCOMES: &[(Invariant, Rule)] = &[
    (POD_GETS_NODE, OfRun(|t| t.lasts(t.limits.reaction, has_pending_pod))),
    (NO_SURPLUS_NODE, OfRun(has_a_needless_node)),
    (LIMITS_HOLD, OfClaim(passes_a_limit)),
    (WORKLOADS_STAY_UP, OfRun(strands_a_pod)),
    (CONSOLIDATION_SAVES, OfClaim(costs_no_more_than_its_replacement)),
    (NOTICES_ARE_ACTED_ON, OfClaim(outstays_its_notice)),
    (NOTHING_STARVES, OfRun(leaves_a_node_waiting)),
];

fn has_pending_pod(s: &Step) -> bool {
    s.cluster.pods.values().any(|pod| pod.node.is_none() && pod.unschedulable)
}

fn workload_pods<'s>(it: &Subject, s: &'s Step) -> impl Iterator<Item = &'s Pod> + use<'s> {
    it.pods(s).map(|pod| &**pod).filter(|pod| !pod.is_owned_by("DaemonSet"))
}

fn has_a_needless_node(t: &Trace) -> bool {
    t.subjects().iter().any(|it| {
        let Some(created) = t.first(|s| it.claim_is(s, |_| true)) else { return false };
        !has_pending_pod(created) || !t.ever(|s| workload_pods(it, s).next().is_some())
    })
}

fn passes_a_limit(t: &Trace, it: &Subject) -> bool {
    let Some(s) = t.first(|s| it.claim_is(s, |it| it.provider_id.is_some())) else { return false };
    let pool = s.cluster.claims[&it.claim].meta.pool();
    let claims = || {
        s.cluster.claims.values().filter(|it| it.meta.pool() == pool && it.provider_id.is_some())
    };
    let limits = pool.and_then(|name| s.cluster.pools.get(name)).into_iter();
    limits.flat_map(|pool| pool.limits.iter()).any(|(resource, &limit)| {
        let amount =
            |it: &Claim| if resource == "nodes" { 1 } else { it.capacity.amount(resource) };
        claims().map(|it| amount(it)).sum::<u64>() > limit
    })
}

fn strands_a_pod(t: &Trace) -> bool {
    let is_below_budget = |s: &Step| {
        s.cluster.pod_budgets.values().any(|budget| {
            let counts = |pod: &Pod| pod.is_serving() && budget.selects(pod) == Some(true);
            Some(s.cluster.pods.values().filter(|it| counts(it)).count() as u32)
                < budget.desired_healthy
        })
    };
    let subjects = t.subjects();
    let mut removals = subjects.iter().flat_map(Subject::removals);
    removals.any(|(write, ..)| {
        t.ever(|s| s.at >= write.sent && (has_pending_pod(s) || is_below_budget(s)))
    })
}

fn costs_no_more_than_its_replacement(t: &Trace, it: &Subject) -> bool {
    let subjects = t.subjects();
    let price = |it: &Subject| {
        let offering = &t.steps.last()?.cluster.instances.get(&it.instance)?.offering;
        let offered = t.instance_types.iter().find(|it| it.name == offering.instance_type)?;
        offered.price(offering.capacity_type, &offering.zone)
    };
    let mut picks = it.picks().filter(|(_, it)| it.reason == Some(DisruptionReason::Underutilized));
    picks.any(|(_, command)| {
        let old =
            subjects.iter().filter(|it| command.candidates.iter().any(|old| old.node == it.node));
        let before: Option<u64> = old.map(price).sum();
        let new = super::plain_rules::replacements(t, it);
        before.is_some() && new.iter().any(|new| price(new) >= before)
    })
}

fn outstays_its_notice(t: &Trace, it: &Subject) -> bool {
    let is_warning = |s: &Step| matches!(s.event, Some(Event::Queue(QueueEvent::Sent { notice: Notice::SpotWarning(id), .. })) if *id == it.instance);
    let taken = t.first(is_warning).map(|s| s.at + secs(120));
    let is_running = |s: &Step| workload_pods(it, s).any(|pod| pod.meta.deleting.is_none());
    let has_ended = |s: &Step| it.instance_state(s).is_some_and(InstanceState::is_terminating);
    let is_taken = |s: &Step| taken.is_some_and(|taken| s.at >= taken || has_ended(s));
    let lingers = |s: &Step| has_ended(s) && it.node_is(s, |node| !node.is_ready());
    t.ever(|s| is_taken(s) && is_running(s)) || t.lasts(secs(120) + t.limits.reaction, lingers)
}

fn leaves_a_node_waiting(t: &Trace) -> bool {
    t.subjects().iter().any(|it| {
        let is_due =
            |s: &Step| it.has(s, Conditions::DRIFTED) || it.has(s, Conditions::CONSOLIDATABLE);
        t.lasts(t.limits.reaction, |s| it.is_live(s) && is_due(s))
    })
}

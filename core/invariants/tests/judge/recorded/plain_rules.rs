//! Each invariant stated again, plainly and slowly, with no tolerance and hardly an exception. A rule
//! says whether one claim breaks it. Nothing here is shared with the judge.

use plumbline_history::*;
use plumbline_invariants::*;

use super::trace::{Step, Subject, Trace};
use crate::builder::secs;

const LAUNCHED: &str = Conditions::LAUNCHED;
const REGISTERED: &str = Conditions::REGISTERED;
const INITIALIZED: &str = Conditions::INITIALIZED;

pub enum Rule {
    OfClaim(fn(&Trace, &Subject) -> bool),
    OfRun(fn(&Trace) -> bool),
}

use Rule::{OfClaim, OfRun};

pub const RULES: &[(Invariant, Rule)] = &[
    (INSTANCE_JOINS, OfClaim(|t, it| stalls(t, it, LAUNCHED, REGISTERED, t.limits.join))),
    (
        NODE_INITIALIZES,
        OfClaim(|t, it| stalls(t, it, REGISTERED, INITIALIZED, t.limits.initialize)),
    ),
    (UNJOINED_CLAIM_REMOVED, OfClaim(outlives_its_timeout)),
    (CONDITIONS_IN_ORDER, OfClaim(skips_a_condition)),
    (PROGRESS_IS_KEPT, OfClaim(loses_progress)),
    (ONE_INSTANCE_PER_CLAIM, OfRun(has_more_instances_than_claims)),
    (NODE_SYNCED_AT_REGISTRATION, OfClaim(registers_unsynced)),
    (INITIALIZED_ONLY_WHEN_READY, OfClaim(initializes_unready)),
    (REPLACEMENT_BEFORE_DRAIN, OfClaim(goes_before_its_replacement)),
    (REPLACEMENT_READY_AT_EVICTION, OfClaim(is_evicted_with_no_ready_node)),
    (FAILED_COMMAND_SPARES_NODE, OfClaim(stays_picked_for_nothing)),
    (DRIFT_IS_ACTED_ON, OfClaim(stays_drifted)),
    (TAINT_KEPT_WHILE_DELETING, OfClaim(loses_its_taint)),
    (FINALIZER_BEFORE_LAUNCH, OfClaim(lacks_its_finalizer)),
    (INSTANCE_ENDS_BEFORE_CLAIM, OfClaim(leaves_an_instance)),
    (RELEASED_IN_ORDER, OfClaim(is_released_out_of_order)),
    (DELETION_FINISHES, OfClaim(waits_for_nothing)),
    (DELETION_COMPLETES, OfClaim(deletes_slowly)),
    (DELETION_HAS_CAUSE, OfClaim(is_deleted_for_no_cause)),
    (NOTHING_LEAKS, OfRun(settles_unmatched)),
    (INTERRUPTION_HANDLED, OfRun(ignores_a_notice)),
    (INTERRUPTED_OFFERING_AVOIDED, OfClaim(has_its_offering_asked_for)),
    (EVICTS_ONLY_FROM_TAINTED_NODE, OfClaim(is_evicted_from_too_soon)),
    (DRAIN_TIERS_IN_ORDER, OfClaim(mixes_tiers)),
    (PROTECTED_POD_NOT_EVICTED, OfClaim(loses_a_protected_pod)),
    (FORCED_DELETE_KEEPS_GRACE, OfRun(shortens_a_grace)),
    (DRAINED_BEFORE_TERMINATE, OfClaim(is_terminated_under_a_pod)),
    (TERMINATES_ONLY_RELEASED, OfRun(terminates_an_instance_in_use)),
    (BUDGET_RESPECTED, OfClaim(is_picked_over_budget)),
    (PROTECTED_NODE_SPARED, OfClaim(is_picked_though_protected)),
    (PROTECTED_POD_SPARES_NODE, OfClaim(is_picked_with_a_protected_pod)),
    (ONLY_ELIGIBLE_DISRUPTED, OfClaim(is_picked_though_ineligible)),
    (EXPIRED_CLAIM_DELETED, OfClaim(outlives_its_expiry)),
    (DEAD_INSTANCE_CLAIM_COLLECTED, OfClaim(outlives_its_instance)),
    (UNHEALTHY_NODE_REPAIRED, OfClaim(stays_unhealthy)),
    (STRAY_INSTANCE_COLLECTED, OfRun(keeps_a_stray)),
    (
        CONTROLLER_STAYS_UP,
        OfRun(|t| {
            t.ever(|s| matches!(s.event, Some(Event::Controller(ControllerEvent::Crashed { .. }))))
        }),
    ),
    (SCALING_RESUMES, OfRun(|t| t.ever(|s| s.fact() == Some(&Fact::OutOfSync)))),
    (UPGRADE_LEAVES_NODES_ALONE, OfClaim(suffers_from_the_upgrade)),
    (
        SCENARIO_CHECKS,
        OfRun(|t| t.ever(|s| matches!(s.script(), Some(Script::Check { met: false, .. })))),
    ),
];

fn stalls(t: &Trace, it: &Subject, from: &str, to: &str, limit: jiff::SignedDuration) -> bool {
    let Some(start) = t.first(|s| it.has(s, from)) else { return false };
    t.first(|s| it.has(s, to)).is_none_or(|end| end.at > start.at + limit)
}

fn outlives_its_timeout(t: &Trace, it: &Subject) -> bool {
    let is_overdue = |s: &Step, kind, seconds| {
        let since = |claim: &Claim| claim.conditions.get(kind).and_then(|it| it.since);
        !it.has(s, kind)
            && it.claim_is(s, |claim| since(claim).is_some_and(|it| it + secs(seconds) < s.at))
    };
    t.lasts(t.limits.reaction, |s| {
        it.is_live(s) && (is_overdue(s, REGISTERED, 900) || is_overdue(s, LAUNCHED, 360))
    })
}

fn skips_a_condition(t: &Trace, it: &Subject) -> bool {
    t.ever(|s| {
        it.has(s, INITIALIZED) && !it.has(s, REGISTERED)
            || it.has(s, REGISTERED) && !it.has(s, LAUNCHED)
    })
}

fn loses_progress(t: &Trace, it: &Subject) -> bool {
    t.steps.windows(2).any(|pair| {
        let Some(old) = pair[0].cluster.claims.get(&it.claim) else { return false };
        it.claim_is(&pair[1], |new| {
            let is_lost = |kind| old.conditions.is_true(kind) && !new.conditions.is_true(kind);
            [LAUNCHED, REGISTERED, INITIALIZED].into_iter().any(is_lost)
                || old.provider_id.is_some() && old.provider_id != new.provider_id
                || old.node.is_some() && old.node != new.node
        })
    })
}

fn has_more_instances_than_claims(t: &Trace) -> bool {
    let subjects = t.subjects();
    let claims_of = |id: &InstanceId| subjects.iter().filter(|it| it.instance == *id).count();
    t.calls("CreateFleet").flat_map(|it| &it.instances).any(|id| claims_of(id) != 1)
}

fn registers_unsynced(t: &Trace, it: &Subject) -> bool {
    let is_synced = |node: &Node| {
        node.meta.has_termination_finalizer()
            && node.meta.label(keys::REGISTERED).is_some()
            && !node.has_taint(keys::UNREGISTERED_TAINT)
    };
    t.skips(|s| it.node_is(s, is_synced), |s| it.has(s, REGISTERED))
}

fn initializes_unready(t: &Trace, it: &Subject) -> bool {
    let is_passing = |taint: &Taint| {
        taint.key.starts_with("node.")
            || taint.key == keys::UNREGISTERED_TAINT
            || t.ever(|s| it.claim_is(s, |claim| claim.startup_taints.contains(taint)))
    };
    let is_ready = |node: &Node| node.is_ready() && !node.taints.iter().any(is_passing);
    let is_labelled = |node: &Node| node.meta.label(keys::INITIALIZED).is_some();
    t.ever(|s| it.has(s, INITIALIZED))
        && t.skips(
            |s| it.node_is(s, is_ready),
            |s| it.has(s, INITIALIZED) || it.node_is(s, is_labelled),
        )
}

/// Whether a claim that is newer than this one passes the test.
fn a_newer(t: &Trace, it: &Subject, test: impl Fn(&Subject) -> bool) -> bool {
    let created = |it: &Subject| t.first(|s| it.claim_is(s, |_| true)).map(|s| s.at);
    t.subjects().iter().any(|other| created(other) > created(it) && test(other))
}

fn is_replaced(it: &Subject) -> bool {
    it.picks().any(|(_, command)| command.replacements > 0)
}

/// The claims that the controller's log gives as made for the last command that replaces this one.
pub fn replacements<'t>(t: &'t Trace, it: &Subject) -> Vec<Subject<'t>> {
    let line = |s: &Step| match s.event {
        Some(Event::Log(line)) => Some((line.reconcile_id.clone(), line.claim.clone())),
        _ => None,
    };
    let pick = it.picks().filter(|(_, command)| command.replacements > 0).last();
    let id = pick.and_then(|(s, _)| line(s)).and_then(|line| line.0);
    let is_made = |new: &Subject| {
        id.is_some() && t.ever(|s| line(s) == Some((id.clone(), Some(new.claim.clone()))))
    };
    t.subjects().into_iter().filter(is_made).collect()
}

fn goes_before_its_replacement(t: &Trace, it: &Subject) -> bool {
    let is_in_time = |new: &Subject| !t.skips(|s| new.has(s, INITIALIZED), |s| it.is_deleting(s));
    let stands_alone = t.ever(|s| it.is_deleting(s)) && !a_newer(t, it, is_in_time);
    is_replaced(it) && stands_alone || !replacements(t, it).iter().all(is_in_time)
}

fn is_evicted_with_no_ready_node(t: &Trace, it: &Subject) -> bool {
    let Some((_, s, _)) = it.removals().min_by_key(|it| it.0.sent) else { return false };
    let is_ready = |new: &Subject| new.node_is(s, Node::is_ready);
    is_replaced(it) && !a_newer(t, it, is_ready) || !replacements(t, it).iter().all(is_ready)
}

fn is_starting(claim: &std::sync::Arc<Claim>) -> bool {
    !claim.conditions.is_true(INITIALIZED)
}

fn stays_picked_for_nothing(t: &Trace, it: &Subject) -> bool {
    let is_marked = |s: &Step| it.is_tainted(s) || it.has(s, Conditions::DISRUPTION_REASON);
    let is_failure = |s: &Step| match s.event {
        Some(Event::Controller(
            ControllerEvent::Stopped { .. } | ControllerEvent::Crashed { .. },
        )) => true,
        Some(Event::Claim(Change::Gone(claim))) => is_starting(claim),
        _ => matches!(s.fact(), Some(Fact::CommandFailed { .. })),
    };
    let Some(failure) =
        t.first(|s| is_failure(s) && t.ever(|it_s| it_s.at <= s.at && is_marked(it_s)))
    else {
        return false;
    };
    let is_picked_again = |at| it.picks().any(|(s, _)| failure.at < s.at && s.at <= at);
    let is_synced = |s: &Step| s.cluster.claims.values().all(|it| it.provider_id.is_some());
    let waits =
        |s: &Step| s.at >= failure.at && is_marked(s) && !is_picked_again(s.at) && is_synced(s);
    t.lasts(t.limits.reaction + secs(10), |s| it.is_live(s) && waits(s))
        || t.first(|s| it.is_deleting(s))
            .is_some_and(|s| s.at > failure.at && !is_picked_again(s.at))
}

fn stays_drifted(t: &Trace, it: &Subject) -> bool {
    let is_calm = |s: &Step| {
        s.cluster.claims.values().all(|it| !is_starting(it) && it.meta.deleting.is_none())
            && s.cluster
                .nodes
                .values()
                .all(|it| it.is_ready() && !it.has_taint(keys::DISRUPTED_TAINT))
            && s.cluster.pools.values().flat_map(|it| &it.budgets).all(|it| it.nodes != "0")
            && it.pods(s).all(|pod| pod.started.is_none_or(|started| started + secs(19) < s.at))
    };
    t.lasts(t.limits.reaction + secs(11), |s| it.has(s, Conditions::DRIFTED) && is_calm(s))
}

fn loses_its_taint(t: &Trace, it: &Subject) -> bool {
    let Some(began) = t.first(|s| it.is_deleting(s)) else { return false };
    let mut later = t.steps.windows(2).filter(|pair| pair[1].at > began.at);
    later.any(|pair| it.is_tainted(&pair[0]) && it.node_is(&pair[1], |_| !it.is_tainted(&pair[1])))
}

fn lacks_its_finalizer(t: &Trace, it: &Subject) -> bool {
    let is_held = |s: &Step| it.claim_is(s, |it| it.meta.has_termination_finalizer());
    let held_by = |by| t.first(is_held).is_some_and(|s| s.at <= by);
    let is_patch = |write: &ApiWrite| {
        write.object == it.claim && write.resource == "nodeclaims" && write.verb == Verb::Patch
    };
    let mut launches = t.calls("CreateFleet").filter(|call| call.instances.contains(&it.instance));
    launches.any(|call| {
        let was_added = t.writes().any(|write| is_patch(write) && write.sent <= call.sent);
        !held_by(if was_added { call.sent + secs(3) } else { call.sent })
    }) || t.ever(|s| it.is_live(s) && !is_held(s) && it.claim_is(s, |it| it.provider_id.is_some()))
}

/// The cluster when the controller let the object go, or else when it went.
fn at_release<'t>(
    t: &'t Trace,
    name: &str,
    resource: &str,
    goes: impl Fn(&Step) -> bool,
) -> Option<&'t Step<'t>> {
    let gone = t.first(goes)?;
    let mut writes = t.steps.iter().filter_map(|s| match s.event? {
        Event::ApiWrite(it) if it.object == name && it.resource == resource && it.succeeded() => {
            Some((s.at, it))
        }
        _ => None,
    });
    let last = writes.rfind(|(_, it)| it.sent <= gone.at);
    Some(last.filter(|(at, _)| gone.at <= *at + secs(3)).map_or(gone, |(_, it)| t.at(it.sent)))
}

fn leaves_an_instance(t: &Trace, it: &Subject) -> bool {
    let Some(s) = at_release(t, &it.claim, "nodeclaims", |s| it.claim_goes(s)) else {
        return false;
    };
    match it.instance.0.is_empty() {
        true => has_more_instances_than_claims(t),
        false => it.instance_state(s) != Some(InstanceState::Terminated),
    }
}

fn is_released_out_of_order(t: &Trace, it: &Subject) -> bool {
    let node_release = at_release(t, &it.node, "nodes", |s| it.node_goes(s));
    t.skips(|s| it.node_goes(s), |s| it.claim_goes(s))
        || node_release.is_some_and(|s| it.instance_state(s) != Some(InstanceState::Terminated))
}

fn waits_for_nothing(t: &Trace, it: &Subject) -> bool {
    let waits = |s: &Step| {
        let deadline = s.cluster.claims.get(&it.claim).and_then(|it| it.termination_deadline());
        let holds = |pod: &Pod| match pod.meta.deleting {
            Some(end) => {
                s.at < end + secs(60) && deadline.is_none_or(|it| s.at < it || end <= it + secs(3))
            }
            None => deadline.is_none_or(|it| s.at < it) && is_protected(s, pod),
        };
        it.instance_state(s) == Some(InstanceState::ShuttingDown)
            || it.node_is(s, |_| it.pods(s).any(|pod| holds(pod)))
    };
    let is_held =
        |claim: &Claim| claim.meta.deleting.is_some() && claim.meta.has_termination_finalizer();
    t.lasts(t.limits.reaction + secs(16), |s| it.claim_is(s, is_held) && !waits(s))
}

fn deletes_slowly(t: &Trace, it: &Subject) -> bool {
    let began = t.first(|s| it.is_deleting(s) || it.node_is(s, |it| it.meta.deleting.is_some()));
    let ended = t.first(|s| it.claim_goes(s)).or(t.steps.last());
    began.zip(ended).is_some_and(|(began, ended)| ended.at > began.at + t.limits.deletion)
}

fn is_deleted_for_no_cause(t: &Trace, it: &Subject) -> bool {
    let is_going = |s: &Step| it.is_deleting(s) || it.node_is(s, |it| it.meta.deleting.is_some());
    let Some(deleted) = t.first(is_going) else { return false };
    let is_cause = |s: &Step| {
        let is_older = |since: Option<jiff::Timestamp>, age| {
            since.is_some_and(|it| it + age <= s.at + secs(1))
        };
        let is_bad = |it: &Condition, minutes: i64| {
            it.status != Status::True && is_older(it.since, secs(60 * minutes))
        };
        matches!(s.script(), Some(Script::Delete { name, .. }) if [&it.claim, &it.node].contains(&name))
            || matches!(s.script(), Some(Script::Act(Action::ReclaimSpot(id) | Action::TerminateInstance(id))) if *id == it.instance)
            || matches!(s.script(), Some(Script::Act(Action::SendNotice(notice))) if notice.instances().contains(&it.instance))
            || notice(s).is_some_and(|(_, notice)| {
                notice.instances().contains(&it.instance) && calls_for_a_delete(notice)
            })
            || it.instance_state(s).is_some_and(InstanceState::is_terminating)
            || s.cluster.pools.values().any(|pool| pool.meta.deleting.is_some())
            || s.cluster
                .pools
                .values()
                .any(|pool| pool.replicas.is_some_and(|it| s.cluster.claims.len() > it as usize))
            || it.claim_is(s, |claim| {
                claim.expire_after.is_some_and(|age| is_older(claim.meta.created, age))
            })
            || it.claim_is(s, |claim| {
                claim.conditions.get(REGISTERED).is_some_and(|it| is_bad(it, 15))
            })
    };
    let is_unhealthy = |node: &Node| {
        node.conditions.0.values().any(|it| {
            it.status != Status::True && it.since.is_some_and(|it| it + secs(1700) < deleted.at)
        })
    };
    let was_refused = t.ever(|s| matches!(s.event, Some(Event::Log(line)) if line.fact == Some(Fact::LaunchFailed) && line.claim.as_ref() == Some(&it.claim)))
        || t.ever(|s| matches!(s.event, Some(Event::KubeEvent(event)) if event.object == it.claim && event.reason == "InsufficientCapacityError"));
    let mut deletes = t.writes().filter(|it| it.verb == Verb::Delete && it.sent <= deleted.at);
    deletes.any(|write| [&it.claim, &it.node].contains(&&write.object))
        && !t.ever(|s| s.at <= deleted.at && is_cause(s))
        && !t.ever(|s| {
            s.at <= deleted.at + secs(3)
                && (it.node_is(s, is_unhealthy) || it.is_tainted(s) && it.is_live(s))
        })
        && it.picks().all(|(s, _)| s.at > deleted.at + secs(3))
        && !was_refused
}

fn settles_unmatched(t: &Trace) -> bool {
    t.first(|s| s.script() == Some(&Script::Settled)).is_some_and(|s| {
        let mut claimed: Vec<_> = s.cluster.claims.values().map(|it| it.instance()).collect();
        let mut joined: Vec<_> = s.cluster.nodes.values().map(|it| it.instance()).collect();
        let alive = s.cluster.instances.values().filter(|it| !it.state.is_terminating());
        claimed.sort();
        joined.sort();
        claimed != joined || claimed != Vec::from_iter(alive.map(|it| Some(it.id.clone())))
    })
}

fn notice<'h>(s: &Step<'h>) -> Option<(&'h String, &'h Notice)> {
    let Event::Queue(QueueEvent::Sent { message, notice }) = s.event? else { return None };
    Some((message, notice))
}

fn calls_for_a_delete(notice: &Notice) -> bool {
    use InstanceState::{Pending, Running};
    !matches!(
        notice,
        Notice::Rebalance(_)
            | Notice::Other { .. }
            | Notice::StateChange { state: Pending | Running, .. }
    )
}

fn ignores_a_notice(t: &Trace) -> bool {
    t.steps.iter().any(|sent| {
        let Some((id, notice)) = notice(sent) else { return false };
        let is_consumed = |s: &Step| matches!(s.event, Some(Event::Queue(QueueEvent::Deleted { message })) if message == id);
        let is_named = |it: &Claim| it.instance().is_some_and(|id| notice.instances().contains(&id));
        let mut later = t.at(sent.at + t.limits.reaction).cluster.claims.values();
        calls_for_a_delete(notice) && later.any(|it| is_named(it) && it.meta.deleting.is_none())
            || !t.ever(|s| is_consumed(s) && s.at <= sent.at + t.limits.reaction + secs(20))
    })
}

fn has_its_offering_asked_for(t: &Trace, it: &Subject) -> bool {
    let is_warning =
        |s: &Step| matches!(notice(s), Some((_, Notice::SpotWarning(id))) if *id == it.instance);
    t.first(is_warning).is_some_and(|s| {
        let offering =
            t.steps.iter().find_map(|s| Some(&s.cluster.instances.get(&it.instance)?.offering));
        let mut fleets =
            t.calls("CreateFleet").filter(|it| s.at < it.sent && it.sent < s.at + secs(180));
        fleets.any(|fleet| offering.is_some_and(|it| fleet.offerings.contains(it)))
    })
}

/// The step that shows the pod on its way out, if that follows the request closely.
fn effect<'t>(t: &'t Trace, write: &ApiWrite) -> &'t Step<'t> {
    let is_leaving = |s: &Step| matches!(s.event, Some(Event::Pod(it)) if it.object().meta.name == write.object && (it.is_gone() || it.object().meta.deleting.is_some()));
    t.first(is_leaving)
        .filter(|s| write.sent <= s.at && s.at <= write.sent + secs(3))
        .unwrap_or(t.at(write.sent))
}

fn is_evicted_from_too_soon(t: &Trace, it: &Subject) -> bool {
    let draining = t.first(|s| it.is_tainted(s) && it.node_is(s, |it| it.meta.deleting.is_some()));
    let first = it.removals().min_by_key(|it| it.0.sent);
    first.is_some_and(|(write, ..)| draining.is_none_or(|s| s.at > effect(t, write).at))
}

fn mixes_tiers(t: &Trace, it: &Subject) -> bool {
    let tier = |pod: &Pod| (pod.priority_class.is_some(), pod.is_owned_by("DaemonSet"));
    it.removals().any(|(write, _, pod)| {
        let s = effect(t, write);
        let is_awaited = |other: &Pod| other.meta.deleting.is_none_or(|end| s.at < end + secs(60));
        let is_drain = t
            .first(|s| it.is_tainted(s) && it.node_is(s, |it| it.meta.deleting.is_some()))
            .is_some_and(|began| began.at <= write.sent + secs(3));
        is_drain
            && write.resource == "pods/eviction"
            && it.pods(s).any(|other| tier(other) < tier(pod) && is_awaited(other))
    })
}

fn has_do_not_disrupt(meta: &Meta) -> bool {
    meta.annotation(keys::DO_NOT_DISRUPT) == Some("true")
}

fn is_protected(s: &Step, pod: &Pod) -> bool {
    let selects = |budget: &PodBudget| {
        budget.match_labels.iter().flatten().all(|(key, value)| pod.meta.label(key) == Some(value))
    };
    has_do_not_disrupt(&pod.meta)
        || s.cluster.pod_budgets.values().any(|it| it.disruptions_allowed == 0 && selects(it))
}

fn deadline(t: &Trace, it: &Subject) -> Option<jiff::Timestamp> {
    let states = t.steps.iter().filter_map(|s| s.cluster.claims.get(&it.claim));
    states
        .filter_map(|it| {
            it.termination_deadline().or(Some(it.meta.deleting? + it.termination_grace?))
        })
        .min()
}

fn shortens_a_grace(t: &Trace) -> bool {
    let is_cut_short = |it: &Subject| {
        let Some(deadline) = deadline(t, it) else { return false };
        it.removals().filter(|(write, ..)| write.verb == Verb::Delete).any(|(write, _, pod)| {
            let own = secs(pod.grace_seconds);
            let owed = own.min(deadline.duration_since(write.sent)) - secs(1);
            let began = t.first(|s| it.is_deleting(s)).map_or(write.sent, |s| s.at);
            write.grace_seconds.is_some_and(|grace| secs(grace) < owed)
                || write.sent > began.max(deadline - own) + t.limits.reaction
        })
    };
    t.writes().any(|it| it.resource == "pods" && it.grace_seconds.is_some_and(|it| it < 1))
        || t.subjects().iter().any(is_cut_short)
}

fn loses_a_protected_pod(t: &Trace, it: &Subject) -> bool {
    let deadline = deadline(t, it);
    it.removals().any(|(write, _, pod)| match write.verb {
        Verb::Delete => deadline.is_none_or(|it| write.sent < it - secs(pod.grace_seconds)),
        _ => has_do_not_disrupt(&pod.meta),
    })
}

fn is_terminated_under_a_pod(_: &Trace, it: &Subject) -> bool {
    it.at_call("TerminateInstances").is_some_and(|s| it.pods(s).next().is_some())
}

fn terminates_an_instance_in_use(t: &Trace) -> bool {
    t.calls("TerminateInstances").any(|call| {
        let (s, subjects) = (t.at(call.sent), t.subjects());
        call.instances.iter().any(|id| match subjects.iter().find(|it| it.instance == *id) {
            Some(it) => t.first(|s| it.is_deleting(s)).is_none_or(|s| s.at > call.sent),
            None => s
                .cluster
                .instances
                .get(id)
                .is_none_or(|it| it.launched > Some(call.sent - secs(30))),
        })
    })
}

fn is_picked_over_budget(t: &Trace, it: &Subject) -> bool {
    it.picks().any(|(s, command)| {
        let pool =
            s.cluster.claims.get(&it.claim).and_then(|it| s.cluster.pools.get(it.meta.pool()?));
        let is_open = |budget: &&Budget| budget.schedule.is_none() && budget.reasons.is_none();
        let Some(limit) =
            pool.and_then(|it| it.budgets.iter().find(is_open)?.nodes.parse::<usize>().ok())
        else {
            return false;
        };
        let is_disrupted = |other: &&Subject| {
            let is_ending = other.has(s, Conditions::INSTANCE_TERMINATING)
                || other.instance_state(s).is_some_and(InstanceState::is_terminating);
            let was_picked = other.picks().any(|(earlier, _)| earlier.at < s.at);
            let is_lost = |node: &Node| {
                node.meta.label(keys::INITIALIZED).is_some()
                    && (node.meta.deleting.is_some() || !node.is_ready())
            };
            let is_tainted = other.is_tainted(s) || other.is_tainted(t.at(s.at + secs(3)));
            !is_ending && (was_picked && is_tainted || other.node_is(s, is_lost))
        };
        t.subjects().iter().filter(is_disrupted).count() + command.candidates.len() > limit
    })
}

fn is_picked_though_protected(_: &Trace, it: &Subject) -> bool {
    let is_protected = |node: &Node| {
        has_do_not_disrupt(&node.meta) || node.meta.label(keys::INITIALIZED).is_none()
    };
    it.picks().any(|(s, _)| it.node_is(s, is_protected))
}

fn is_picked_with_a_protected_pod(_: &Trace, it: &Subject) -> bool {
    it.picks()
        .any(|(s, _)| it.pods(s).any(|pod| pod.meta.deleting.is_none() && is_protected(s, pod)))
}

fn is_picked_though_ineligible(_: &Trace, it: &Subject) -> bool {
    let occupies = |pod: &Pod| {
        let cost = pod.meta.annotation("controller.kubernetes.io/pod-deletion-cost");
        pod.meta.deleting.is_none() && cost.is_none_or(|it| it.parse::<i32>().unwrap() > -(1 << 27))
    };
    it.picks().any(|(s, command)| match command.reason {
        Some(DisruptionReason::Drifted) => !it.has(s, Conditions::DRIFTED),
        Some(DisruptionReason::Empty) if it.pods(s).any(|pod| occupies(pod)) => true,
        _ => {
            let pool =
                s.cluster.claims.get(&it.claim).and_then(|it| s.cluster.pools.get(it.meta.pool()?));
            !it.has(s, Conditions::CONSOLIDATABLE)
                || pool.is_some_and(|it| it.consolidate_after.is_none())
        }
    })
}

fn outlives_its_expiry(t: &Trace, it: &Subject) -> bool {
    let expiry = |claim: &Claim| Some(claim.meta.created? + claim.expire_after?);
    t.lasts(t.limits.reaction, |s| {
        it.is_live(s) && it.claim_is(s, |it| expiry(it).is_some_and(|it| it <= s.at))
    })
}

fn outlives_its_instance(t: &Trace, it: &Subject) -> bool {
    t.lasts(t.limits.reaction + secs(120), |s| {
        let has_ended = it.instance_state(s).is_some_and(InstanceState::is_terminating);
        has_ended && it.is_live(s) && it.has(s, REGISTERED) && !it.node_is(s, Node::is_ready)
    })
}

fn stays_unhealthy(t: &Trace, it: &Subject) -> bool {
    t.lasts(t.limits.reaction, |s| {
        let is_overdue = |(kind, it): (&String, &Condition)| {
            let minutes = if kind == "AcceleratedHardwareReady" { 10 } else { 30 };
            kind.ends_with("Ready")
                && it.status != Status::True
                && it.since.is_some_and(|since| since + secs(minutes * 60) <= s.at)
        };
        it.is_live(s) && it.node_is(s, |node| node.conditions.0.iter().any(is_overdue))
    })
}

fn keeps_a_stray(t: &Trace) -> bool {
    t.lasts(t.limits.reaction + secs(120), |s| {
        let is_claimed = |id: &InstanceId| {
            s.cluster.claims.values().any(|it| it.instance().as_ref() == Some(id))
        };
        s.cluster.instances.values().any(|it| !it.state.is_terminating() && !is_claimed(&it.id))
    })
}

fn suffers_from_the_upgrade(t: &Trace, it: &Subject) -> bool {
    let is_held =
        |node: &Node| node.meta.has_termination_finalizer() || node.meta.deleting.is_some();
    t.first(|s| s.script() == Some(&Script::Act(Action::UpgradeController))).is_some_and(
        |upgrade| {
            let is_harmed =
                |s: &Step| it.has(s, Conditions::DRIFTED) || it.node_is(s, |it| !is_held(it));
            let ends_early =
                it.at_call("TerminateInstances").is_some_and(|s| it.is_live(t.at(s.at + secs(3))));
            t.ever(|s| s.at >= upgrade.at && is_harmed(s))
                || is_deleted_for_no_cause(t, it)
                || ends_early
        },
    )
}

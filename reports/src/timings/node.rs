//! Finds the two ends of each phase of one node.

use jiff::Timestamp;
use plumbline_history::{Boot, CloudCall, Conditions, Fault, Milestone, Node, Pool, Script, keys};
use plumbline_invariants::analysis::{self, BoundPod, IndexedHistory, NodeTimeline, Seen};

use super::{Basis, NodeTimings, Owner, Phase, Removal, Span, removal::notice_reason};
use crate::text::seconds_between;

const SPOT_WARNING_SECONDS: f64 = 120.0;
/// Two watches can deliver cause and effect this far out of order. Such a span counts as zero.
const WATCH_SKEW_SECONDS: f64 = 0.1;

type Time = Option<Timestamp>;

pub(super) fn time_all(history: &IndexedHistory) -> Vec<NodeTimings> {
    let failed = history.timelines.iter().filter(|it| it.reached(Milestone::Initialized).is_none());
    let failures: Vec<_> = failed.filter_map(|it| it.when(Milestone::Deleting)).collect();
    let time = |timeline: &NodeTimeline| {
        let timings = NodeTimings {
            claim: timeline.lifecycle.claim.clone(),
            node: timeline.lifecycle.node.clone(),
            instance: timeline.lifecycle.instance.as_ref().map(ToString::to_string),
            ..NodeTimings::default()
        };
        PhaseTimer { history, timeline, failures: &failures, timings }.timings()
    };
    history.timelines.iter().filter(|it| !it.event_only).map(time).collect()
}

struct PhaseTimer<'a> {
    history: &'a IndexedHistory<'a>,
    timeline: &'a NodeTimeline<'a>,
    /// When claims that never initialized were given up.
    failures: &'a [Timestamp],
    timings: NodeTimings,
}

impl<'a> PhaseTimer<'a> {
    fn timings(mut self) -> NodeTimings {
        if !self.predates_watch() {
            self.time_joining();
            self.time_first_pod();
        }
        if let Some(deleting) = self.at(Milestone::Deleting) {
            self.timings.removal =
                Removal::of(self.history, self.timeline, self.created(), deleting);
            self.time_replacement(deleting);
            self.time_deletion(deleting);
        }
        self.timings.spans.sort_by_key(|span| span.phase);
        self.timings
    }

    /// A claim that was already launched when first listed shows all its past at one moment.
    fn predates_watch(&self) -> bool {
        let [created, launched] =
            [Milestone::Created, Milestone::Launched].map(|m| self.timeline.reached(m));
        self.history.is_live() && created.is_some() && created == launched
    }

    fn time_joining(&mut self) {
        use Milestone::*;
        let [created, launched, appeared, registered, initialized] =
            [Created, Launched, NodeAppeared, Registered, Initialized].map(|each| self.at(each));
        let call = self.first_call("CreateFleet");
        let (sent, made) = (call.map(|call| call.sent), call.map(|call| call.at));
        let usable = self.usable();
        self.add(Phase::Launch, created, launched);
        self.add(Phase::LaunchRequest, created, sent);
        self.add(Phase::LaunchCall, sent, made);
        self.add(Phase::Registration, launched, registered);
        self.add(Phase::Boot, made.or(launched), appeared);
        self.add(Phase::NodeToRegistered, later(appeared, launched), registered);
        self.add(Phase::Initialization, registered, initialized);
        self.add(Phase::NodeStartup, appeared, usable);
        self.add(Phase::ReadyToInitialized, later(usable, registered), initialized);
    }

    /// When the last thing that kept the Node from initializing went away.
    fn usable(&self) -> Time {
        let (ready, initialized) =
            (self.at(Milestone::NodeReady)?, self.at(Milestone::Initialized)?);
        let changes = self.timeline.node.transitions();
        let moments = changes.filter(|(old, new)| is_unblocked(*old, new)).map(|(_, new)| new.at);
        let in_time =
            |moment: &Timestamp| seconds_between(initialized, *moment) < WATCH_SKEW_SECONDS;
        moments.filter(in_time).chain([ready]).max().filter(|_| self.history.is_live())
    }

    fn time_first_pod(&mut self) {
        let Some(created) = self.at(Milestone::Created) else { return };
        let waiting =
            || self.pods().filter(|pod| pod.unschedulable_at().is_some_and(|at| at <= created));
        let Some(pending) = waiting().filter_map(BoundPod::unschedulable_at).min() else { return };
        let ready = waiting().filter_map(BoundPod::ready_at).min();
        let due = Some(self.last_obstacle(created).max(pending));
        self.add(Phase::PendingToClaim, due, Some(created));
        self.add(Phase::PendingToReady, due, ready);
        self.add(Phase::PodReady, self.at(Milestone::NodeReady), ready);
    }

    /// No claim is due before its pool is ready, or while an earlier claim is still being tried.
    fn last_obstacle(&self, created: Timestamp) -> Timestamp {
        let state = |pool: &Pool| (pool.generation, pool.conditions.is_true(Conditions::READY));
        let pools =
            self.timeline.pool().into_iter().flat_map(|it| self.history.all.pools.named(it));
        let changes = (pools.flat_map(|pool| pool.transitions()))
            .filter_map(|(old, new)| (old.map(state) != Some(state(&new))).then_some(new.at));
        let obstacles = changes.chain(self.failures.iter().copied());
        obstacles.filter(|at| *at <= created).max().unwrap_or(self.start())
    }

    fn time_replacement(&mut self, deleting: Timestamp) {
        let history = self.history;
        let command = history.commands_of(self.timeline).rfind(|it| it.start.at <= deleting);
        let Some(command) = command.filter(|it| !history.is_untimed(it.start)) else { return };
        let decided = command.start.at;
        let mut replacements: Vec<_> = history.replacements(command).collect();
        // Where the log does not name them, take the first claim made before the deletion.
        if command.shares_replacements || replacements.len() != command.required {
            let is_new = |new: &&NodeTimeline| {
                self.exact(new, Milestone::Created).is_some_and(|created| {
                    seconds_between(decided, created) > -WATCH_SKEW_SECONDS && created < deleting
                })
            };
            replacements = Vec::from_iter(history.timelines.iter().find(is_new));
        }
        let initialized = replacements.iter().map(|new| self.exact(new, Milestone::Initialized));
        let initialized = initialized.reduce(|a, b| Some(a?.max(b?))).flatten();
        self.add_for(Phase::Replacement, Some(decided), initialized, &replacements);
        self.add(Phase::Handover, initialized, Some(deleting));
    }

    fn time_deletion(&mut self, deleting: Timestamp) {
        let (terminated, gone) =
            (self.at(Milestone::InstanceTerminated), self.at(Milestone::ClaimGone));
        let requested = self.termination_requested();
        let evicted: Vec<_> = self.evicted_pods(deleting).collect();
        let first_eviction = evicted.iter().filter_map(|pod| pod.deleted_at()).min();
        let drained =
            evicted.iter().try_fold(deleting, |last, pod| Some(last.max(pod.ended()?.at)));
        self.add(Phase::Deletion, Some(deleting), gone);
        self.add(Phase::FirstEviction, Some(deleting), first_eviction);
        self.add(Phase::Drain, first_eviction, drained);
        if self.history.is_live() && self.was_alive_at(deleting) {
            self.add(Phase::TerminationRequest, drained, requested);
            self.add(Phase::Shutdown, requested, terminated);
            self.add(Phase::Finalizer, terminated, gone);
        }
        let warning = self.timeline.notices.iter().find(|it| notice_reason(it).is_some());
        if let Some(warning) = warning.filter(|it| it.at <= deleting) {
            let is_spot = notice_reason(warning) == Some(Removal::SpotInterruption);
            let drained = drained.filter(|_| first_eviction.is_some());
            self.add(Phase::NoticeToTaint, Some(warning.at), self.at(Milestone::Draining));
            self.add(Phase::NoticeToDrained, Some(warning.at), drained);
            self.timings.spot_margin_seconds = (drained.filter(|_| is_spot))
                .map(|drained| SPOT_WARNING_SECONDS - seconds_between(warning.at, drained));
        }
    }

    fn was_alive_at(&self, moment: Timestamp) -> bool {
        self.at(Milestone::InstanceTerminating).is_none_or(|terminating| terminating >= moment)
    }

    fn termination_requested(&self) -> Time {
        let sent = self.first_call("TerminateInstances").map(|call| call.sent);
        let marked =
            self.timeline.claim.find(|it| it.conditions.is_true(Conditions::INSTANCE_TERMINATING));
        let times = [sent, marked.map(|it| it.at), self.at(Milestone::InstanceTerminating)];
        times.into_iter().flatten().min()
    }

    /// A refused one counts too: the controller had asked by then.
    fn first_call(&self, action: &str) -> Option<Seen<'a, CloudCall>> {
        self.timeline.calls.iter().copied().find(|call| call.action == action)
    }

    /// Pods that go once the Node has gone are collected, not drained.
    fn evicted_pods(&self, deleting: Timestamp) -> impl Iterator<Item = &'a BoundPod<'a>> {
        let end = self.at(Milestone::NodeGone).unwrap_or(Timestamp::MAX);
        let is_drain = move |at| seconds_between(deleting, at) > -WATCH_SKEW_SECONDS && at < end;
        self.pods().filter(move |pod| pod.deleted_at().is_some_and(is_drain))
    }

    /// None for dumps, whose states all bear the time of their capture.
    fn pods(&self) -> impl Iterator<Item = &'a BoundPod<'a>> + use<'a> {
        let lifetime = self.created()..=self.at(Milestone::NodeGone).unwrap_or(Timestamp::MAX);
        let is_live = self.history.is_live();
        self.timeline.pods.iter().filter(move |pod| is_live && lifetime.contains(&pod.bound.at))
    }

    fn start(&self) -> Timestamp {
        self.history.records.first().map_or(Timestamp::MIN, |record| record.at)
    }

    fn created(&self) -> Timestamp {
        self.at(Milestone::Created).unwrap_or(self.start())
    }

    fn at(&self, milestone: Milestone) -> Time {
        self.exact(self.timeline, milestone)
    }

    fn exact(&self, timeline: &NodeTimeline, milestone: Milestone) -> Time {
        let moment = timeline.reached(milestone)?;
        self.history.is_exact(milestone, moment).then_some(moment.at)
    }

    fn add(&mut self, phase: Phase, from: Time, to: Time) {
        self.add_for(phase, from, to, &[self.timeline]);
    }

    /// `nodes` are those whose progress the span waits for.
    fn add_for(&mut self, phase: Phase, from: Time, to: Time, nodes: &[&NodeTimeline]) {
        let Some((start, end)) = from.zip(to) else { return };
        let seconds = seconds_between(start, end);
        // In logs and dumps, equal times are one observation or a time that was cut to the second.
        let least = if self.history.is_live() { -WATCH_SKEW_SECONDS } else { 0.0 };
        if seconds > least {
            let basis = self.basis(phase, analysis::Span::new(start, end.max(start)), nodes);
            self.timings.spans.push(Span { phase, start, seconds: seconds.max(0.0), basis });
        }
    }

    fn basis(&self, phase: Phase, span: analysis::Span, nodes: &[&NodeTimeline]) -> Basis {
        let IndexedHistory { header, faults, clock, .. } = self.history;
        let mut steps = nodes.iter().flat_map(|node| &node.script);
        let names = || nodes.iter().flat_map(|node| node.lifecycle.names());
        let mut slowing = faults.iter().filter(|it| slows(it.fault, phase));
        let is_simulated = header.environment.as_ref().is_some_and(|info| info.simulated);
        if steps.any(|it| matches!(it.value, Script::Backdate { .. }) && span.contains(it.at)) {
            Basis::Backdated
        } else if clock.disturbed.touch(span) || slowing.any(|it| names().any(|name| it.hit(name)))
        {
            Basis::Disturbed
        } else if is_simulated && phase.owner() != Owner::Controller {
            Basis::Simulated
        } else {
            Basis::Real
        }
    }
}

/// Whether a fault that hits one instance lengthens this phase of its node.
fn slows(fault: &Fault, phase: Phase) -> bool {
    use Phase::*;
    match fault {
        Fault::Boot(self::Boot::WithoutUnregisteredTaint) => false,
        Fault::Boot(_) | Fault::StaleReads => matches!(
            phase,
            PendingToReady | Registration | Boot | Initialization | NodeStartup | Replacement
        ),
        Fault::HangInShutdown => matches!(phase, Deletion | Shutdown | Finalizer),
        _ => false,
    }
}

/// Whether the Node turned Ready, or lost a taint that is not Karpenter's.
fn is_unblocked(old: Option<&Node>, new: &Node) -> bool {
    let mut taints = old.iter().flat_map(|old| old.taints.iter());
    let lost_taint =
        taints.any(|it| it.key != keys::UNREGISTERED_TAINT && !new.taints.contains(it));
    new.is_ready() && (lost_taint || !old.is_some_and(Node::is_ready))
}

fn later(one: Time, another: Time) -> Time {
    one.map(|one| another.map_or(one, |another| one.max(another)))
}

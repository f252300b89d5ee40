//! Finds the two ends of each phase of one life.

use jiff::Timestamp;
use plumbline_history::{History, Lifecycle, Lifecycles, Milestone, Source};

use super::{
    NodeTimings, Phase, Span,
    activity::{Activity, NodeActivity, PodStay},
    disturbances::Disturbances,
    is_exact,
    removal::Causes,
};
use crate::text::seconds_between;

const SPOT_WARNING_SECONDS: f64 = 120.0;
/// Two watches can deliver cause and effect this far out of order. Such a span counts as zero.
const WATCH_SKEW_SECONDS: f64 = 0.1;

type Time = Option<Timestamp>;

struct Scene<'a> {
    history: &'a History,
    lives: &'a Lifecycles,
    activity: Activity<'a>,
    causes: Causes<'a>,
    disturbances: Disturbances<'a>,
    /// When claims that never initialized were given up.
    failures: Vec<Timestamp>,
    start: Timestamp,
    is_watched: bool,
}

pub(super) fn time_all(history: &History, lives: &Lifecycles) -> Vec<NodeTimings> {
    let failed = lives.iter().filter(|life| life.reached(Milestone::Initialized).is_none());
    let scene = Scene {
        history,
        lives,
        activity: Activity::of(history),
        causes: Causes::of(history),
        disturbances: Disturbances::of(history),
        failures: failed.filter_map(|life| Some(life.reached(Milestone::Deleting)?.at)).collect(),
        start: history.records.first().map_or(Timestamp::MIN, |record| record.at),
        is_watched: history.header.coverage.contains(&Source::Claims),
    };
    lives.iter().map(|life| Stopwatch::new(&scene, life).timings()).collect()
}

impl Scene<'_> {
    fn at(&self, life: &Lifecycle, milestone: Milestone) -> Time {
        let moment = life.reached(milestone)?;
        is_exact(self.history, milestone, moment).then_some(moment.at)
    }
}

struct Stopwatch<'a> {
    scene: &'a Scene<'a>,
    life: &'a Lifecycle,
    /// Absent for dumps, whose states all bear the time of their capture.
    node: Option<&'a NodeActivity>,
    timings: NodeTimings,
}

impl<'a> Stopwatch<'a> {
    fn new(scene: &'a Scene<'a>, life: &'a Lifecycle) -> Self {
        let node = life.node.as_deref().filter(|_| scene.is_watched);
        let timings = NodeTimings {
            claim: life.claim.clone(),
            node: life.node.clone(),
            instance: life.instance.as_ref().map(ToString::to_string),
            ..NodeTimings::default()
        };
        Self { scene, life, node: node.and_then(|name| scene.activity.nodes.get(name)), timings }
    }

    fn timings(mut self) -> NodeTimings {
        if !self.predates_watch() {
            self.time_joining();
            self.time_first_pod();
        }
        if let Some(deleting) = self.at(Milestone::Deleting) {
            self.timings.removal = self.scene.causes.removal(self.life, self.born(), deleting);
            self.time_replacement(deleting);
            self.time_deletion(deleting);
        }
        self.timings.spans.sort_by_key(|span| span.phase);
        self.timings
    }

    /// A claim that was already launched when first listed shows all its past at one moment.
    fn predates_watch(&self) -> bool {
        let [created, launched] =
            [Milestone::Created, Milestone::Launched].map(|m| self.life.reached(m));
        self.scene.is_watched && created.is_some() && created == launched
    }

    fn time_joining(&mut self) {
        use Milestone::*;
        let [created, launched, appeared, registered, initialized] =
            [Created, Launched, NodeAppeared, Registered, Initialized].map(|each| self.at(each));
        let call = self.life.instance.as_ref().and_then(|id| self.scene.activity.launches.get(id));
        let (sent, made) = (call.map(|call| call.sent), call.map(|call| call.took_effect));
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
        let moments = self.node?.unblocked.iter().copied();
        let in_time =
            |moment: &Timestamp| seconds_between(initialized, *moment) < WATCH_SKEW_SECONDS;
        moments.filter(in_time).chain([ready]).max()
    }

    fn time_first_pod(&mut self) {
        let Some(created) = self.at(Milestone::Created) else { return };
        let waiting =
            || self.pods().filter(|pod| pod.unschedulable.is_some_and(|at| at <= created));
        let Some(pending) = waiting().filter_map(|pod| pod.unschedulable).min() else { return };
        let ready = waiting().filter_map(|pod| pod.ready).min();
        let due = Some(self.last_obstacle(created).max(pending));
        self.add(Phase::PendingToClaim, due, Some(created));
        self.add(Phase::PendingToReady, due, ready);
        self.add(Phase::PodReady, self.at(Milestone::NodeReady), ready);
    }

    /// No claim is due before its pool is ready, or while an earlier claim is still being tried.
    fn last_obstacle(&self, created: Timestamp) -> Timestamp {
        let activity = &self.scene.activity;
        let pool = self.life.claim.as_deref().and_then(|claim| activity.pool_of_claim.get(claim));
        let changes = pool.and_then(|pool| activity.pool_changes.get(pool)).into_iter().flatten();
        let obstacles = changes.chain(&self.scene.failures).copied();
        obstacles.filter(|at| *at <= created).max().unwrap_or(self.scene.start)
    }

    fn time_replacement(&mut self, deleting: Timestamp) {
        let Some((decided, replacements)) = self.replacements(deleting) else { return };
        let initialized =
            replacements.iter().map(|life| self.scene.at(life, Milestone::Initialized));
        let initialized = initialized.reduce(|a, b| Some(a?.max(b?))).flatten();
        self.add_for(Phase::Replacement, Some(decided), initialized, &replacements);
        self.add(Phase::Handover, initialized, Some(deleting));
    }

    /// When the disruption was decided, and the lives made for it. Without the log's word, that is
    /// the first claim made while the Node was tainted and not yet being deleted.
    fn replacements(&self, deleting: Timestamp) -> Option<(Timestamp, Vec<&'a Lifecycle>)> {
        let lives = self.scene.lives;
        match self.scene.causes.last_decision(self.life, deleting) {
            Some(decision) if decision.replacements.len() == decision.replacements_wanted => {
                let named = decision.replacements.iter().filter_map(|name| lives.of_claim(name));
                Some((decision.at, named.collect()))
            }
            decision => {
                let tainted = || self.taints().filter(|at| *at < deleting).max();
                let decided = decision.map(|decision| decision.at).or_else(tainted)?;
                let is_new = |life: &&Lifecycle| {
                    self.scene.at(life, Milestone::Created).is_some_and(|created| {
                        seconds_between(decided, created) > -WATCH_SKEW_SECONDS
                            && created < deleting
                    })
                };
                Some((decided, vec![lives.iter().find(is_new)?]))
            }
        }
    }

    fn time_deletion(&mut self, deleting: Timestamp) {
        let (terminated, gone) =
            (self.at(Milestone::InstanceTerminated), self.at(Milestone::ClaimGone));
        let requested = self.termination_requested();
        let evicted: Vec<_> = self.evicted_pods(deleting).collect();
        let first_eviction = evicted.iter().filter_map(|pod| pod.evicted).min();
        let drained = evicted.iter().try_fold(deleting, |last, pod| Some(last.max(pod.left?)));
        self.add(Phase::Deletion, Some(deleting), gone);
        self.add(Phase::FirstEviction, Some(deleting), first_eviction);
        self.add(Phase::Drain, first_eviction, drained);
        if self.scene.is_watched && self.was_alive_at(deleting) {
            self.add(Phase::TerminationRequest, drained, requested);
            self.add(Phase::Shutdown, requested, terminated);
            self.add(Phase::Finalizer, terminated, gone);
        }
        if let Some(warning) = self.scene.causes.warning(self.life).filter(|w| w.at <= deleting) {
            let drained = drained.filter(|_| first_eviction.is_some());
            self.add(Phase::NoticeToTaint, Some(warning.at), self.at(Milestone::Draining));
            self.add(Phase::NoticeToDrained, Some(warning.at), drained);
            self.timings.spot_margin_seconds = (drained.filter(|_| warning.is_spot))
                .map(|drained| SPOT_WARNING_SECONDS - seconds_between(warning.at, drained));
        }
    }

    fn was_alive_at(&self, moment: Timestamp) -> bool {
        self.at(Milestone::InstanceTerminating).is_none_or(|terminating| terminating >= moment)
    }

    fn termination_requested(&self) -> Time {
        let activity = &self.scene.activity;
        let call = self.life.instance.as_ref().and_then(|id| activity.terminations.get(id));
        let said =
            self.life.claim.as_deref().and_then(|claim| activity.said_terminating.get(claim));
        let signs =
            [call.map(|call| call.sent), said.copied(), self.at(Milestone::InstanceTerminating)];
        signs.into_iter().flatten().min()
    }

    /// Pods that go once the Node has gone are collected, not drained.
    fn evicted_pods(&self, deleting: Timestamp) -> impl Iterator<Item = &'a PodStay> {
        let end = self.at(Milestone::NodeGone).unwrap_or(Timestamp::MAX);
        self.pods().filter(move |pod| {
            pod.evicted
                .is_some_and(|at| seconds_between(deleting, at) > -WATCH_SKEW_SECONDS && at < end)
        })
    }

    fn pods(&self) -> impl Iterator<Item = &'a PodStay> + use<'a> {
        let lifetime = self.born()..=self.at(Milestone::NodeGone).unwrap_or(Timestamp::MAX);
        let pods = self.node.into_iter().flat_map(|node| &node.pods);
        pods.filter(move |pod| lifetime.contains(&pod.bound))
    }

    fn taints(&self) -> impl Iterator<Item = Timestamp> {
        let taints = self.node.into_iter().flat_map(|node| node.tainted.iter().copied());
        taints.filter(|at| *at >= self.born())
    }

    fn born(&self) -> Timestamp {
        self.at(Milestone::Created).unwrap_or(self.scene.start)
    }

    fn at(&self, milestone: Milestone) -> Time {
        self.scene.at(self.life, milestone)
    }

    fn add(&mut self, phase: Phase, from: Time, to: Time) {
        self.add_for(phase, from, to, &[self.life]);
    }

    fn add_for(&mut self, phase: Phase, from: Time, to: Time, lives: &[&Lifecycle]) {
        let Some((start, end)) = from.zip(to) else { return };
        let seconds = seconds_between(start, end);
        if seconds > -WATCH_SKEW_SECONDS {
            let basis = self.scene.disturbances.basis(phase, start, end.max(start), lives);
            self.timings.spans.push(Span { phase, start, seconds: seconds.max(0.0), basis });
        }
    }
}

fn later(one: Time, another: Time) -> Time {
    one.map(|one| another.map_or(one, |another| one.max(another)))
}

//! The moments around a node's life that are not milestones of the life itself.

use std::collections::HashMap;

use jiff::Timestamp;
use plumbline_history::{
    Change, CloudCall, Cluster, Conditions, Event, History, InstanceId, Node, Pod, Record, keys,
};

/// What happened under one Node name. A name can be reused, so readers pick by time.
#[derive(Default)]
pub(super) struct NodeActivity {
    /// It turned Ready, or lost a taint that is not Karpenter's.
    pub unblocked: Vec<Timestamp>,
    pub tainted: Vec<Timestamp>,
    pub pods: Vec<PodStay>,
}

#[derive(Clone, Copy)]
pub(super) struct PodStay {
    pub unschedulable: Option<Timestamp>,
    pub bound: Timestamp,
    pub ready: Option<Timestamp>,
    /// Absent for a pod that a drain leaves alone.
    pub evicted: Option<Timestamp>,
    pub left: Option<Timestamp>,
}

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub sent: Timestamp,
    pub took_effect: Timestamp,
}

#[derive(Default)]
pub(super) struct Activity<'a> {
    pub nodes: HashMap<&'a str, NodeActivity>,
    pub launches: HashMap<&'a InstanceId, Call>,
    pub terminations: HashMap<&'a InstanceId, Call>,
    /// When each claim got the condition `InstanceTerminating`.
    pub said_terminating: HashMap<&'a str, Timestamp>,
    pub pool_of_claim: HashMap<&'a str, &'a str>,
    /// When each pool turned Ready or was changed.
    pub pool_changes: HashMap<&'a str, Vec<Timestamp>>,
    /// By pod name and uid.
    unschedulable: HashMap<(&'a str, &'a str), Timestamp>,
    stays: HashMap<(&'a str, &'a str), (&'a str, usize)>,
    before: Cluster,
}

impl<'a> Activity<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut activity = Self::default();
        history.records.iter().for_each(|record| activity.apply(record));
        activity
    }

    fn apply(&mut self, Record { at, event }: &'a Record) {
        match event {
            Event::Pod(change) => self.apply_pod(change, *at),
            Event::CloudCall(call) if !call.dry_run => self.apply_call(call, *at),
            Event::Node(change) => {
                self.apply_node(change.object(), *at);
                self.before.apply(event);
            }
            Event::Claim(change) => {
                let (claim, name) = (change.object(), &*change.object().meta.name);
                self.pool_of_claim.extend(claim.meta.pool().map(|pool| (name, pool)));
                if claim.conditions.is_true(Conditions::INSTANCE_TERMINATING) {
                    self.said_terminating.entry(name).or_insert(*at);
                }
            }
            Event::Pool(change) => {
                let pool = change.object();
                let state = |pool: &plumbline_history::Pool| {
                    (pool.generation, pool.conditions.is_true(Conditions::READY))
                };
                if self.before.pools.get(&pool.meta.name).map(|old| state(old)) != Some(state(pool))
                {
                    self.pool_changes.entry(&pool.meta.name).or_default().push(*at);
                }
                self.before.apply(event);
            }
            _ => {}
        }
    }

    fn apply_call(&mut self, call: &'a CloudCall, at: Timestamp) {
        let calls = match call.action.as_str() {
            "CreateFleet" => &mut self.launches,
            "TerminateInstances" => &mut self.terminations,
            _ => return,
        };
        for instance in &call.instances {
            calls.entry(instance).or_insert(Call { sent: call.sent, took_effect: at });
        }
    }

    fn apply_node(&mut self, node: &'a Node, at: Timestamp) {
        let old = self.before.nodes.get(&node.meta.name);
        let activity = self.nodes.entry(&node.meta.name).or_default();
        let turned_ready = node.is_ready() && !old.is_some_and(|old| old.is_ready());
        let lost_taint = (old.iter().flat_map(|old| old.taints.iter()))
            .any(|taint| taint.key != keys::UNREGISTERED_TAINT && !node.taints.contains(taint));
        if node.is_ready() && (turned_ready || lost_taint) {
            activity.unblocked.push(at);
        }
        let is_tainted = |node: &Node| node.has_taint(keys::DISRUPTED_TAINT);
        if is_tainted(node) && !old.is_some_and(|old| is_tainted(old)) {
            activity.tainted.push(at);
        }
    }

    fn apply_pod(&mut self, change: &'a Change<Pod>, at: Timestamp) {
        let pod = change.object();
        let key = (&*pod.meta.name, &*pod.meta.uid);
        if let Some(node) = &pod.node {
            let stay = self.stay(key, node, at);
            let is_leaving = pod.meta.deleting.is_some() || change.is_gone();
            let has_left = change.is_gone() || pod.is_terminal();
            stay.ready = stay.ready.or(pod.ready.then_some(at));
            if stay.left.is_none() && is_leaving && !pod.tolerates_disruption {
                stay.evicted.get_or_insert(at);
            }
            stay.left = stay.left.or(has_left.then_some(at));
        } else if pod.unschedulable && !pod.is_owned_by("DaemonSet") {
            self.unschedulable.entry(key).or_insert(at);
        }
        if change.is_gone() {
            self.stays.remove(&key);
            self.unschedulable.remove(&key);
        }
    }

    fn stay(&mut self, key: (&'a str, &'a str), node: &'a str, at: Timestamp) -> &mut PodStay {
        let (node, index) = *self.stays.entry(key).or_insert_with(|| {
            let pods = &mut self.nodes.entry(node).or_default().pods;
            let unschedulable = self.unschedulable.remove(&key);
            pods.push(PodStay { unschedulable, bound: at, ready: None, evicted: None, left: None });
            (node, pods.len() - 1)
        });
        &mut self.nodes.entry(node).or_default().pods[index]
    }
}

//! Waits until nothing more happens. Only silence shows that, and how much of it depends on what
//! the controller may still have to do.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use plumbline_history::{
    Claim, Cluster, Conditions, ControllerEvent, Event, Pod, Status, Workload, count, keys,
};
use plumbline_invariants::analysis::belongs_to_its_node;
use plumbline_world::{Result, Stop, View};
use tokio::time::{Instant, sleep};

use super::{Player, conditions::is_working};
use crate::obstacles::obstacle;

const POLL: Duration = Duration::from_millis(500);
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outlook {
    /// What was waited for has come.
    Done,
    /// Nothing is due, or only what the controller has said that it cannot do.
    Idle,
    /// A node may be consolidated.
    Consolidating,
    /// Something is under way, and after this silence counts as stuck.
    Busy,
}

impl Outlook {
    fn silence(self, view: &View) -> Duration {
        let is_reference = view.version().is_none();
        Duration::from_secs(match self {
            Self::Done => 1,
            Self::Idle | Self::Consolidating if is_reference => 3,
            Self::Busy if is_reference => 15,
            // Karpenter provisions and disrupts in rounds of 10 s.
            Self::Idle => 15,
            // A nomination lasts 20 s, then comes a round, and its decision is held for 15 s.
            Self::Consolidating => 50,
            Self::Busy => 60,
        })
    }
}

impl Player<'_> {
    pub(super) async fn settle(&self) -> Result {
        self.until_quiet("the fleet to settle", |view| outlook(view, self.world.now())).await
    }

    pub(super) async fn until_quiet(
        &self,
        what: &str,
        outlook: impl Fn(&View) -> Outlook,
    ) -> Result {
        let (world, start) = (self.world, Instant::now());
        let (mut read, mut quiet_since, mut stalled) = (self.records(), start, world.stalled());
        let (mut shown, mut shown_at) = (String::new(), start - PROGRESS_EVERY);
        loop {
            let has_changed = world.look(|view| {
                let new = &view.history.records
                    [std::mem::replace(&mut read, view.history.records.len())..];
                new.iter().any(|record| is_activity(&record.event))
            });
            if has_changed {
                (quiet_since, stalled) = (Instant::now(), world.stalled());
            }
            let quiet = quiet_since.elapsed().saturating_sub(world.stalled() - stalled);
            if quiet >= POLL * 2 && world.look(|view| quiet >= outlook(view).silence(view)) {
                return Ok(());
            }
            if start.elapsed() > self.script.timeout {
                return Err(Stop::GaveUp { waiting_for: what.to_owned() });
            }
            if shown_at.elapsed() >= PROGRESS_EVERY {
                let progress = world.look(|view| progress(&view.cluster));
                if progress != shown {
                    world.step(format!("wait for {what}: {progress}"));
                }
                (shown, shown_at) = (progress, Instant::now());
            }
            sleep(POLL).await;
        }
    }
}

fn is_activity(event: &Event) -> bool {
    matches!(
        event,
        Event::Claim(_) | Event::Node(_) | Event::Pod(_) | Event::Instance(_) | Event::PodBudget(_)
    )
}

fn progress(cluster: &Cluster) -> String {
    let drifted =
        cluster.claims.values().filter(|it| it.conditions.is_true(Conditions::DRIFTED)).count();
    let (nodes, pods) = (count(cluster.claims.len(), "node"), count(cluster.pods.len(), "pod"));
    format!("{nodes}, {drifted} drifted; {pods}, {} pending", unplaced_pods(cluster).count())
}

pub(super) fn outlook(view: &View, now: Timestamp) -> Outlook {
    let cluster = &view.cluster;
    if has_crashed(view) {
        return Outlook::Done;
    }
    let given_up = BTreeSet::from_iter(view.events().filter_map(|event| match event {
        Event::KubeEvent(it)
            if it.reason == "FailedScheduling" || it.message.contains("would schedule") =>
        {
            Some(it.object.as_str())
        }
        _ => None,
    }));
    let is_held = |claim: &Claim| obstacle(cluster, claim, now).is_some();
    let is_due = |claim: &Arc<Claim>| match claim.meta.deleting {
        Some(_) => !is_held(claim),
        None if !is_working(claim) => true,
        None => {
            claim.conditions.is_true(Conditions::DRIFTED)
                && !given_up.contains(&*claim.meta.name)
                && !is_held(claim)
        }
    };
    let is_undecided =
        |it: &Conditions| it.get(Conditions::READY).is_none_or(|it| it.status == Status::Unknown);
    let is_busy = is_kubernetes_busy(cluster)
        || unplaced_pods(cluster).any(|pod| !given_up.contains(&*pod.meta.name))
        || cluster.pools.values().any(|it| is_undecided(&it.conditions))
        || cluster
            .node_classes
            .values()
            .any(|it| is_undecided(&it.conditions) || it.meta.deleting.is_some())
        || cluster
            .nodes
            .values()
            .any(|it| it.meta.deleting.is_none() && it.has_taint(keys::DISRUPTED_TAINT))
        || cluster.claims.values().any(is_due);
    match is_busy {
        true => Outlook::Busy,
        false
            if cluster
                .claims
                .values()
                .any(|it| it.conditions.is_true(Conditions::CONSOLIDATABLE)) =>
        {
            Outlook::Consolidating
        }
        false => Outlook::Idle,
    }
}

pub(super) fn has_crashed(view: &View) -> bool {
    let last = view.events().rev().find_map(|event| match event {
        Event::Controller(ControllerEvent::Crashed { .. }) => Some(true),
        Event::Controller(ControllerEvent::Started { .. }) => Some(false),
        _ => None,
    });
    last == Some(true)
}

/// Pods are still to be made, scheduled or started.
pub(super) fn is_kubernetes_busy(cluster: &Cluster) -> bool {
    let mut pods = BTreeMap::<_, Vec<_>>::new();
    cluster.pods.values().for_each(|pod| pods.entry(workload_of(pod)).or_default().push(pod));
    let lacks_pods = |(name, workload): (_, &Arc<Workload>)| {
        let own = pods.get::<String>(name).map_or(&[][..], Vec::as_slice);
        own.len() < workload.desired as usize && !own.iter().any(|pod| pod.unschedulable)
    };
    cluster.pods.values().any(|pod| !pod.is_serving() && !pod.unschedulable && !pod.is_terminal())
        || cluster.workloads.iter().any(lacks_pods)
}

/// The pods that wait for a node.
pub fn unplaced_pods(cluster: &Cluster) -> impl Iterator<Item = &Arc<Pod>> {
    let pods = cluster.pods.values();
    pods.filter(|pod| {
        pod.node.is_none() && pod.meta.deleting.is_none() && !belongs_to_its_node(pod)
    })
}

/// `namespace/name`. A pod with no workload stands for itself.
pub fn workload_of(pod: &Pod) -> String {
    pod.workload().unwrap_or_else(|| pod.meta.name.clone())
}

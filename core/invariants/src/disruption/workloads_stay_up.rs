use foldhash::{HashMap, HashSet};

use crate::prelude::*;

pub const WORKLOADS_STAY_UP: Invariant = Invariant {
    name: "workloads-stay-up",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "Drift and consolidation take no workload below its PodDisruptionBudget, and evict \
                no pod whose successor then has to wait for a new node.",
    exceptions: &[
        "A workload that grows, or loses another node, at the same time may have to wait.",
        "A replacement that has turned not Ready fails `replacement-ready-at-eviction` instead.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L14-L27");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let is_voluntary = |node: &&NodeTimeline| matches!(node.cause, Some((Cause::Command, _)));
    let nodes: Vec<_> = history.timelines_with(SOURCES).filter(is_voluntary).collect();
    if nodes.is_empty() {
        return;
    }
    let forced = said_to_be_deleted(history);
    let removals = nodes.iter().flat_map(|node| {
        node.workload_pods().filter_map(|pod| Removal::of(history, node, pod, &forced))
    });
    let removals: Vec<_> = removals.collect();
    for budget in history.all.pod_budgets.iter() {
        check_budget(history, budget, &removals, findings);
    }
    check_successors(history, &removals, findings);
}

/// Where its requests are not recorded, only an event shows that Karpenter deleted a pod.
fn said_to_be_deleted<'h>(history: &IndexedHistory<'h>) -> HashSet<&'h str> {
    if history.covers(&[Source::ApiWrites]) {
        return HashSet::default();
    }
    let events = history.all.events.iter().map(|it| it.value);
    events.filter(|it| it.reason == "Disrupted").map(|it| it.object.as_str()).collect()
}

/// A pod that the controller took off a node that it had picked.
struct Removal<'a, 'h> {
    node: &'a NodeTimeline<'h>,
    pod: &'a BoundPod<'h>,
    /// Its first state after that.
    stopped: Moment,
}

impl<'a, 'h> Removal<'a, 'h> {
    fn of(
        history: &IndexedHistory,
        node: &'a NodeTimeline<'h>,
        pod: &'a BoundPod<'h>,
        forced: &HashSet<&str>,
    ) -> Option<Self> {
        let deleted = match forced.contains(pod.name()) {
            true => pod.object.turned(|it| it.meta.deleting.is_some()).map(|it| it.moment()),
            false => pod.deletes().find(|it| it.succeeded()).map(sent),
        };
        let request = pod.eviction(history).into_iter().chain(deleted).min()?;
        let is_of_the_drain = node.when(Milestone::Deleting)? <= request.at.plus(SKEW);
        is_of_the_drain.then(|| Self { node, pod, stopped: pod.effect_of(request) })
    }

    fn note(&self, what: &str) -> Note {
        let (pod, node) = (self.pod.name(), self.node.node_name());
        self.node
            .note(format!("{pod} was taken off {node}, {what}."))
            .naming(pod)
            .cite(self.stopped)
    }
}

fn check_budget(
    history: &IndexedHistory,
    budget: &ObjectHistory<PodBudget>,
    removals: &[Removal],
    findings: &mut Findings,
) {
    let mut serving = None;
    for removal in removals {
        let (stopped, around) = (removal.stopped, Span::around(removal.stopped.at));
        let was_serving =
            removal.pod.object.spans(Pod::is_serving).touch(Span::instant(stopped.at));
        let applies = |it: &PodBudget| it.selects(&removal.pod.bound) == Some(true);
        let Some(state) = budget.at(stopped.at).filter(|it| was_serving && applies(it)) else {
            continue;
        };
        let Some(needed) = state.desired_healthy else { continue };
        let serving = serving.get_or_insert_with(|| {
            PodCount::of(history, |pod| pod.is_serving() && state.selects(pod) == Some(true))
        });
        let left = serving.after(stopped.record);
        let name = &state.meta.name;
        let note = removal.note(&format!("which left {left} Ready where {name} demands {needed}"));
        let is_broken = |it: &PodBudget| it.desired_healthy.is_some_and(|it| left < it as usize);
        match (is_broken(&state), budget.throughout(around, is_broken)) {
            (false, _) => findings.held(note.cite(state)),
            (true, false) => findings.too_close(note.cite(state)),
            (true, true) => findings.violated_unless_missed(around, SOURCES, note.cite(state)),
        }
    }
}

/// An owner makes a successor once a pod is deleted or, for a StatefulSet, once it is gone.
fn check_successors(history: &IndexedHistory, removals: &[Removal], findings: &mut Findings) {
    let mut pending = HashMap::<_, Vec<_>>::default();
    for pod in history.pending_pods() {
        pending.entry(owner(pod.since.value)).or_default().push(pod);
    }
    let mut bound = HashMap::<_, Vec<_>>::default();
    for pod in history.timelines.iter().flat_map(NodeTimeline::workload_pods) {
        bound.entry(owner(pod.bound.value)).or_default().push(pod);
    }
    bound.values_mut().for_each(|pods| pods.sort_by_key(|pod| pod.object.states[0].record));
    for removal in removals {
        let Some(key) = owner(removal.pod.bound.value) else { continue };
        let gone = removal.pod.ended().filter(|_| removal.pod.bound.is_owned_by("StatefulSet"));
        let made = Span::new(removal.stopped.at, gone.unwrap_or(removal.stopped).at.plus(SKEW));
        let pending = pending.get(&Some(key)).map_or(&[][..], Vec::as_slice);
        let successors = made_during(pending, made, |pod| pod.object.states[0].at);
        if let Some(pod) = successors.iter().find(|pod| needed_a_new_node(history, pod)) {
            let waited = format_duration(pod.span().ending_by(history.end).length());
            let what = format!("and {} then had no node to go to for {waited}", pod.name());
            let note = removal.note(&what).cite(pod.since).cite(pod.end);
            match other_cause(history, removal, pod, made) {
                Some(excuse) => findings.not_shown(note, excuse),
                None => findings.violated_unless_missed(Span::around(pod.since.at), SOURCES, note),
            }
        } else if successors.iter().all(|pod| pod.node.is_some())
            && let Some(next) =
                made_during(&bound[&Some(key)], made, |pod| pod.object.states[0].at).first()
        {
            let what = format!("and a node was ready for {}", next.name());
            findings.held(removal.note(&what).cite(next.bound));
        }
    }
}

fn owner(pod: &Pod) -> Option<(Option<&str>, &Owner)> {
    Some((pod.meta.namespace(), pod.meta.owners.first()?))
}

/// `pods` are in the order of first sight.
fn made_during<T>(pods: &[T], window: Span, first_seen: impl Fn(&T) -> Timestamp) -> &[T] {
    let later = &pods[pods.partition_point(|pod| first_seen(pod) < window.from)..];
    &later[..later.partition_point(|pod| first_seen(pod) <= window.to)]
}

fn needed_a_new_node(history: &IndexedHistory, pod: &PendingPod) -> bool {
    match pod.node {
        Some(node) if node.pool().is_some() => {
            node.reached(Milestone::Initialized).is_none_or(|initialized| {
                history.order(initialized, pod.since.moment()) == Order::After
            })
        }
        Some(_) => false,
        None => pod.span().ending_by(history.end).length() > history.limits.reaction,
    }
}

fn other_cause(
    history: &IndexedHistory,
    removal: &Removal,
    successor: &PendingPod,
    made: Span,
) -> Option<&'static str> {
    let key = owner(removal.pod.bound.value);
    let live = PodCount::of(history, |pod| {
        owner(pod) == key && pod.meta.deleting.is_none() && !pod.is_terminal()
    });
    let before = live.after(removal.stopped.record.saturating_sub(1));
    let others_stopped = history.timelines.iter().any(|node| {
        let stops = |pod: &BoundPod| {
            owner(pod.bound.value) == key
                && pod.deleted_at().is_some_and(|at| made.from.minus(SKEW) <= at && at <= made.to)
        };
        !matches!(node.cause, Some((Cause::Command, _))) && node.workload_pods().any(stops)
    });
    let turned_unready = |new: &NodeTimeline| {
        new.reached(Milestone::Initialized).is_some_and(|it| it < removal.stopped)
            && new.node.at(removal.stopped.at).is_some_and(|it| !it.is_ready())
    };
    let command = history.commands_of(removal.node).next_back();
    match () {
        () if command.is_some_and(|it| history.replacements(it).any(turned_unready)) => Some(
            "Its replacement had turned not Ready, which replacement-ready-at-eviction judges.",
        ),
        () if live.after(successor.since.record) > before => Some("The workload was growing."),
        () if others_stopped => Some("The workload was losing other pods too."),
        () => None,
    }
}

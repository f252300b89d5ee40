use foldhash::HashMap;

use super::can_serve::servable;
use crate::prelude::*;

pub const POD_GETS_NODE: Invariant = Invariant {
    name: "pod-gets-node",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A pod that some pool can serve does not stay pending, and the node that is \
                launched for a pod can take it.",
    exceptions: &[
        "A pod waits while a node that might take it is starting, and for 3 minutes after EC2 \
         refuses a launch or takes an offering back.",
        "Any claim's launch holds up all pods, but excuses no more than the reaction limit.",
        "That a pool can serve a pod is known only with the fake cloud, and not for a pod with \
         volumes, devices, host ports, a spread over zones or affinity to other pods.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/scheduling.md?plain=1#L38-L65");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Pools];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    if !history.covers(SOURCES) {
        return;
    }
    let (mut waits_by_placement, nominations) = (HashMap::default(), nominations(history));
    for pod in history.pending_pods() {
        let meant_for = nominations.get(pod.name()).into_iter().flatten();
        let meant_for = meant_for.filter(|(event, _)| pod.span().contains(event.at));
        match meant_for.into_iter().find(|(_, node)| stood_empty_beside(history, node, &pod)) {
            Some((event, node)) => cannot_take(history, &pod, node, *event, findings),
            None => {
                let placement = pod.since.value.placement.as_deref();
                let waits = waits_by_placement.entry(placement);
                let waits = waits.or_insert_with(|| legitimate_waits(history, placement));
                check_wait(history, &pod, waits, findings);
            }
        }
    }
}

fn check_wait(history: &IndexedHistory, pod: &PendingPod, waits: &Spans, findings: &mut Findings) {
    let (name, span) = (pod.name(), pod.span().ending_by(history.end));
    let waited = format_duration(span.length());
    let within = history.limits.reaction.saturating_add(LONGEST_BATCH);
    let timing = |waits: &[&Spans]| {
        history.timing(Work::Provisioning, span.from, within, pod.span().end(), waits, SOURCES)
    };
    let note = |message| Note::new(message).naming(name).cite(pod.since).cite(pod.end);
    let plain = timing(&[waits]);
    let servable = if plain == Timing::Met { Vec::new() } else { servable(history, pod) };
    let unservable = Spans::from_iter(servable.iter().map(|it| it.span)).complement();
    let witness = servable
        .iter()
        .max_by_key(|it| Span::new(it.span.from.max(span.from), it.span.to.min(span.to)).length());
    match (timing(&[waits, &unservable]), witness, pod.node) {
        (Timing::Met, _, Some(node)) if node.pool().is_some() => findings
            .held(note(format!("{name} got {} after {waited}.", node.node_name())).about(node)),
        (Timing::Met, ..) => {}
        (late, Some(it), _) if late != Timing::NotYetDue => findings.unless_met(late, || {
            let (pool, kind) = (&it.pool.meta.name, it.instance_type);
            let could = format!("pool {pool} could have launched a {kind} for it");
            note(format!("{name} was pending for {waited}, although {could}.")).cite(it.pool)
        }),
        _ if plain == Timing::NotYetDue => {}
        _ => findings.not_shown(
            note(format!("{name} was pending for {waited}.")),
            "No pool is known to have been able to serve it.",
        ),
    }
}

/// While the node was open to pods and had none, for as long as the scheduler may take.
fn grace(history: &IndexedHistory, node: &NodeTimeline) -> Option<Span> {
    let initialized = node.when(Milestone::Initialized)?;
    Some(Span::new(initialized, initialized.plus(SCHEDULER_BACKOFF).plus(history.limits.reaction)))
}

fn stood_empty_beside(history: &IndexedHistory, node: &NodeTimeline, pod: &PendingPod) -> bool {
    grace(history, node).is_some_and(|grace| {
        let is_open = |it: &Node| it.is_ready() && !it.has_taint(keys::DISRUPTED_TAINT);
        let settled = Span::new(grace.from.plus(SKEW), grace.to);
        pod.since.at <= grace.from
            && grace.to < pod.span().to.min(history.end)
            && node.node.throughout(settled, is_open)
            && node.workload_pods().all(|other| other.bound.at > grace.to)
    })
}

fn cannot_take(
    history: &IndexedHistory,
    pod: &PendingPod,
    node: &NodeTimeline,
    nomination: Seen<KubeEvent>,
    findings: &mut Findings,
) {
    let Some(grace) = grace(history, node) else { return };
    let (name, launched, length) = (pod.name(), node.node_name(), format_duration(grace.length()));
    let message = format!(
        "{launched} was launched for {name}, which was still pending when the node had been Ready \
         and empty for {length}."
    );
    let note = node.note(message).naming(name).cite(pod.since).cite(nomination);
    findings.violated_unless_missed(grace, SOURCES, note.cite(node.node.at(grace.to)));
}

/// While Karpenter may be doing all that it can for such a pod.
fn legitimate_waits(history: &IndexedHistory, placement: Option<&Placement>) -> Spans {
    let launches =
        history.launches.iter().map(|(it, _)| it.ending_by(it.from.plus(history.limits.reaction)));
    let is_starting = |claim: &Claim| {
        claim.provider_id.is_some()
            && claim.meta.deleting.is_none()
            && !claim.conditions.is_true(Conditions::INITIALIZED)
    };
    let nodes = history.timelines.iter();
    let nodes = nodes.filter(|node| placement.is_none_or(|it| might_take(history, node, it)));
    let starting = nodes.flat_map(|node| node.claim.spans(is_starting));
    launches.chain(starting).chain(history.blocked_offerings()).collect()
}

/// A label that the claim lacks may still come from its kubelet.
fn might_take(history: &IndexedHistory, node: &NodeTimeline, placement: &Placement) -> bool {
    let Some(claim) = node.launched() else { return false };
    let meets =
        |it: &NodeRequirement| claim.meta.label(&it.key).is_none_or(|value| it.allows(Some(value)));
    let repels = |taint: &Taint| {
        taint.effect != TaintEffect::PreferNoSchedule && !placement.tolerates(taint)
    };
    let always_repels = |pool: &ObjectHistory<Pool>| {
        let mut templates = pool.states.iter().map(|it| it.value.template.as_ref());
        templates.all(|it| it.is_some_and(|it| it.taints.iter().any(repels)))
    };
    placement.terms.iter().any(|term| term.iter().all(meets))
        && !history.pool_of(node).is_some_and(always_repels)
}

type Nomination<'a, 'h> = (Seen<'h, KubeEvent>, &'a NodeTimeline<'h>);

/// The claims that Karpenter said each pod would go to.
fn nominations<'a, 'h>(
    history: &'a IndexedHistory<'h>,
) -> HashMap<&'h str, Vec<Nomination<'a, 'h>>> {
    let named =
        history.timelines.iter().filter_map(|it| Some((it.lifecycle.claim.as_deref()?, it)));
    let claims: HashMap<_, _> = named.collect();
    let mut by_pod = HashMap::<_, Vec<_>>::default();
    for event in history.all.events.iter().filter(|it| it.reason == "Nominated") {
        let claim = event.message.split([' ', ',']).find_map(|it| it.strip_prefix("nodeclaim/"));
        let nomination = claim.and_then(|name| claims.get(name)).map(|&node| (*event, node));
        by_pod.entry(event.value.object.as_str()).or_default().extend(nomination);
    }
    by_pod
}

use foldhash::HashMap;

use crate::prelude::*;

pub const UNHEALTHY_NODE_REPAIRED: Invariant = Invariant {
    name: "unhealthy-node-repaired",
    topic: super::TOPIC,
    kind: Promise,
    statement: "With the gate `NodeRepair`, a claim is deleted once its Node has been unhealthy \
                for longer than is tolerated.",
    exceptions: &[
        "Repair holds off while more than a fifth of the pool, rounded up, is unhealthy, and for \
         up to 5 minutes more.",
        "Only nodes of a pool on AWS are judged, and only where the controller's gates are known.",
    ],
    since: Some(Version::new(1, 2, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L249-L281");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    if history.feature_gate("NodeRepair") != Some(true) {
        return;
    }
    let mut held_off = HashMap::default();
    for timeline in history.timelines_with(SOURCES) {
        let is_on_aws = |it: &Seen<Claim>| it.provider_id.iter().any(|id| id.starts_with("aws:"));
        let Some((pool, launched)) = timeline.pool().zip(timeline.launched().filter(is_on_aws))
        else {
            continue;
        };
        let deleted = timeline.claim_deleted();
        let judged = Span::until(launched.at, deleted.map(|it| it.at)).ending_by(history.end);
        for due in overdue(timeline).within(judged) {
            let held_off = held_off.entry(pool).or_insert_with(|| too_unhealthy(history, pool));
            check_repair(history, timeline, due, held_off, findings);
        }
    }
}

fn check_repair(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    due: Span,
    held_off: &Spans,
    findings: &mut Findings,
) {
    let Some(node) = timeline.node.at(due.from) else { return };
    let Some((_, condition)) = faults(node.value).min() else { return };
    let deleted = timeline.claim_deleted().filter(|it| it.at <= due.to);
    let timing = history.timing_of(&Deadline {
        work: Work::Deleting(timeline),
        from: due.from,
        within: history.limits.reaction,
        done: deleted.map(|it| it.at),
        seen_until: due.to,
        waits: &[held_off],
        sources: SOURCES,
    });
    let note = |state| {
        let (name, length) = (timeline.name(), format_duration(due.length()));
        let message =
            format!("{name} was {state} {length} after its repair for {condition} was due.");
        timeline.note(message).cite(node).cite(deleted)
    };
    match timing {
        Timing::Met if matches!(timeline.cause, Some((Cause::Unhealthy, _))) => {
            findings.held(note("deleted"));
        }
        // It recovered before the controller had to act.
        Timing::NotYetDue if due.to < history.end => {}
        late => findings.unless_met(late, || note("not deleting")),
    }
}

/// The conditions that call for a repair, each with the end of its toleration.
fn faults(node: &Node) -> impl Iterator<Item = (Timestamp, &str)> {
    node.conditions.0.iter().filter_map(|(kind, condition)| {
        let is_fault = condition.status == Status::False
            || condition.status == Status::Unknown && kind == Conditions::READY;
        let toleration = repair_toleration(kind).filter(|_| is_fault)?;
        Some((condition.since.map_or(Timestamp::MAX, |it| it.plus(toleration)), kind.as_str()))
    })
}

fn overdue(timeline: &NodeTimeline) -> Spans {
    let spans = timeline.node.periods().filter_map(|(node, span)| {
        let (due, _) = faults(node.value).min()?;
        Some(Span::new(due.max(span.from), span.to))
    });
    spans.filter(|span| span.from < span.to).collect()
}

/// While the controller held off, or had not yet looked again.
fn too_unhealthy(history: &IndexedHistory, pool: &str) -> Spans {
    let is_member = |node: &Node| node.meta.pool() == Some(pool);
    let mut changes = Vec::new();
    for node in history.all.nodes.iter() {
        for (state, span) in node.periods().filter(|(state, _)| is_member(state)) {
            let unhealthy = i64::from(faults(state.value).next().is_some());
            changes.extend([(span.from, 1, unhealthy), (span.to, -1, -unhealthy)]);
        }
    }
    changes.sort_unstable();
    let (mut nodes, mut unhealthy, mut spans) = (0, 0, Vec::new());
    for (&(from, more, more_unhealthy), &(to, ..)) in changes.iter().zip(changes.iter().skip(1)) {
        nodes += more;
        unhealthy += more_unhealthy;
        if from < to && unhealthy > (nodes + 4) / 5 {
            spans.push(Span::new(from, to.plus(REPAIR_RETRY)));
        }
    }
    spans.into_iter().collect()
}

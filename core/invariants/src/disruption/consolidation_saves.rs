use std::collections::BTreeMap;

use crate::prelude::*;

pub const CONSOLIDATION_SAVES: Invariant = Invariant {
    name: "consolidation-saves",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A replacement that consolidation launches costs less than the nodes that it \
                replaces. While pods and pools stay as they are, consolidation does not start \
                from the same fleet three times.",
    exceptions: &[
        "Prices are known only with the fake cloud.",
        "A NodeOverlay may state other prices than the cloud's.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L86-L127");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Pools];
const LOOP: usize = 3;

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let mut candidates = BTreeMap::<usize, Vec<_>>::new();
    for node in history.timelines_with(SOURCES) {
        if let Some(&index) =
            node.commands.last().filter(|_| picked_for_good(history, node).is_some())
            && history.commands[index].reason == Some(DisruptionReason::Underutilized)
        {
            candidates.entry(index).or_default().push(node);
        }
    }
    let mut moves: Vec<_> =
        candidates.into_iter().map(|(index, old)| (&history.commands[index], old)).collect();
    moves.sort_by_key(|(command, _)| command.start);
    moves.iter().for_each(|(command, old)| check_price(history, command, old, findings));
    if moves.len() >= LOOP {
        check_loops(history, &moves, findings);
    }
}

/// The start of the command that deleted it.
fn picked_for_good(history: &IndexedHistory, node: &NodeTimeline) -> Option<Moment> {
    let command = history.commands_of(node).next_back()?;
    matches!(node.cause, Some((Cause::Command, _))).then_some(command.start)
}

fn check_price(
    history: &IndexedHistory,
    command: &Disruption,
    old: &[&NodeTimeline],
    findings: &mut Findings,
) {
    let new: Vec<_> = history.replacements(command).collect();
    let cost = |nodes: &[&NodeTimeline]| {
        nodes.iter().try_fold(0u64, |sum, node| sum.checked_add(price(history, node)?))
    };
    let (Some(before), Some(after)) = (cost(old), cost(&new)) else { return };
    if new.is_empty() || command.shares_replacements {
        return;
    }
    let [from, to] = [(old, before), (&new, after)].map(|(nodes, cost)| {
        let names: Vec<_> = nodes.iter().map(|node| node.name()).collect();
        format!("{} at ${} an hour", names.join(" and "), cost as f64 / 1e6)
    });
    let note = Note::new(format!("Consolidation replaced {from} with {to}."));
    let note = old.iter().fold(note, |note, node| note.about(node));
    let note = note.with_command(history, command).cite(new[0].launched());
    let was_cut_short = old.len() < command.candidates;
    match (after < before, history.feature_gate("NodeOverlay")) {
        (true, _) => findings.held(note),
        _ if was_cut_short => findings.not_shown(note, "It was to replace more nodes."),
        (false, Some(false)) => findings.violated(note),
        (false, _) => findings.not_shown(note, "A NodeOverlay may state other prices."),
    }
}

fn price(history: &IndexedHistory, node: &NodeTimeline) -> Option<u64> {
    let Offering { instance_type, zone, capacity_type } = &node.instance.last()?.value.offering;
    let mut offered = history.header.instance_types.iter();
    offered.find(|it| it.name == *instance_type)?.price(*capacity_type, zone)
}

fn check_loops(
    history: &IndexedHistory,
    moves: &[(&Disruption, Vec<&NodeTimeline>)],
    findings: &mut Findings,
) {
    let reasons = reasons_to_consolidate(history);
    let is_calm =
        |from: &Disruption, to: &Disruption| !reasons.touch(Span::new(from.start.at, to.start.at));
    let stretches = moves.chunk_by(|(one, _), (next, _)| is_calm(one, next));
    for stretch in stretches.filter(|it| it.len() >= LOOP) {
        let mut by_fleet = BTreeMap::<_, Vec<_>>::new();
        for step in stretch {
            by_fleet.entry(fleet(history, step.0.start)).or_default().push(step);
        }
        let Some(steps) = by_fleet.into_values().find(|it| it.len() >= LOOP) else { continue };
        let span = Span::new(steps[0].0.start.at, steps[steps.len() - 1].0.start.at);
        let (times, length) = (steps.len(), format_duration(span.length()));
        let note = Note::new(format!(
            "Consolidation moved pods from the same fleet {times} times in {length}, and so saved nothing."
        ));
        let note = steps.iter().fold(note, |note, (command, old)| {
            old.iter().fold(note, |note, node| note.about(node)).cite(command.start)
        });
        findings.violated_unless_missed(span, SOURCES, note);
    }
}

/// When a pool was edited, or a pod ended that Karpenter had not moved.
fn reasons_to_consolidate(history: &IndexedHistory) -> Spans {
    let ends = history.timelines.iter().flat_map(|node| {
        let moved = picked_for_good(history, node).map_or(Timestamp::MAX, |pick| pick.at);
        node.workload_pods().filter_map(BoundPod::ended).filter(move |end| end.at < moved)
    });
    let edits = history.all.pools.iter().flat_map(ObjectHistory::transitions);
    let edits = edits.filter(|(old, new)| old.is_none_or(|old| old.generation != new.generation));
    ends.map(|end| end.at).chain(edits.map(|(_, new)| new.at)).map(Span::instant).collect()
}

/// How many nodes of each type and capacity type there were, not counting those already picked.
fn fleet<'h>(history: &IndexedHistory<'h>, now: Moment) -> BTreeMap<[Option<&'h str>; 2], usize> {
    let mut counts = BTreeMap::new();
    for node in &history.timelines {
        let left = picked_for_good(history, node).or(node.reached(Milestone::Deleting));
        if let Some(claim) = node.claim.last().filter(|_| left.is_none_or(|left| left >= now))
            && node.reached(Milestone::Created).is_some_and(|created| created < now)
        {
            let kind = [keys::INSTANCE_TYPE, keys::CAPACITY_TYPE];
            *counts.entry(kind.map(|key| claim.value.meta.label(key))).or_default() += 1;
        }
    }
    counts
}

use crate::prelude::*;

pub const ONLY_ELIGIBLE_DISRUPTED: Invariant = Invariant {
    name: "only-eligible-disrupted",
    topic: super::TOPIC,
    kind: Promise,
    statement: "Drift picks only Drifted claims, and consolidation only Consolidatable ones. A \
                node is removed as empty only if it is, and a `WhenEmpty` pool loses no other.",
    exceptions: &[
        "The condition or the policy may change while the command is being chosen.",
        "A pod may bind at the last moment.",
        "DaemonSet pods, static pods and those that cost nothing to evict leave a node empty.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L65-L96");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Pools];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    for command in history.commands_of(timeline) {
        let Some(reason) = command.reason else { continue };
        let (name, at) = (timeline.name(), command.start.at);
        let note = |message| timeline.note(message).cite(timeline.claim.at(at)).cite(command.start);
        let last_check = history.as_read_at(at);
        let deciding = Span::new(last_check.from.minus(LONGEST_DECISION), last_check.to);
        let picked =
            |problem| note(format!("{name} was picked as {reason:?}, although {problem}."));
        let problem = |deciding, checking| problem(history, timeline, reason, deciding, checking);
        let certain = problem(deciding, last_check.ending_by(at));
        let was_seen = !history.is_watch() || history.start() <= deciding.from;
        if let Some(problem) = certain.clone().filter(|_| !was_seen) {
            findings
                .not_shown(picked(problem), "It may have been chosen before the records begin.");
        } else if let Some(problem) = certain {
            findings.violated_unless_missed(Span::around(at), SOURCES, picked(problem));
        } else if let Some(problem) = problem(Span::instant(at), Span::instant(at)) {
            findings.not_shown(picked(problem), "That changed while the command was being chosen.");
        } else {
            findings.held(note(format!("{name} was eligible when it was picked as {reason:?}.")));
        }
    }
}

/// What ruled the node out for the whole of `deciding`, or for a pod the whole of `checking`.
fn problem(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    reason: DisruptionReason,
    deciding: Span,
    checking: Span,
) -> Option<String> {
    let lacks = |kind| {
        (!timeline.claim.ever(deciding, |claim| claim.conditions.is_true(kind)))
            .then(|| format!("it was not {kind}"))
    };
    let policy = |is_set: fn(&Pool) -> bool, says: &str| {
        history
            .pool_of(timeline)
            .filter(|pool| !pool.ever(deciding, |it| !is_set(it)))
            .map(|_| format!("its pool {says}"))
    };
    let consolidation = || {
        lacks(Conditions::CONSOLIDATABLE)
            .or_else(|| policy(|it| it.consolidate_after.is_none(), "never consolidates"))
    };
    match reason {
        DisruptionReason::Drifted => lacks(Conditions::DRIFTED),
        DisruptionReason::Underutilized => consolidation()
            .or_else(|| policy(|it| it.consolidates_only_empty, "consolidates only empty nodes")),
        DisruptionReason::Empty => consolidation().or_else(|| {
            timeline
                .pods
                .iter()
                .find(|pod| pod.occupies(checking))
                .map(|pod| format!("{} ran on it", pod.name()))
        }),
        DisruptionReason::Expired => None,
    }
}

//! What may rightly keep a command from picking a node.

use crate::prelude::*;

/// All that can show an obstacle.
pub const SOURCES: &[Source] = &[
    Source::Claims,
    Source::Nodes,
    Source::Pods,
    Source::Pools,
    Source::PodBudgets,
    Source::KubeEvents,
];
/// The longest time for which Karpenter does not repeat an event.
const EVENT_SILENCE: SignedDuration = mins(15);
/// The longest for which a client holds back an event that it keeps repeating.
const EVENT_THROTTLE: SignedDuration = mins(5);

/// While a node may use up a budget, or keep others' pods from being placed.
pub fn unsettled(timeline: &NodeTimeline) -> impl Iterator<Item = Span> + use<> {
    let claim = timeline
        .claim
        .spans(|it| it.meta.deleting.is_some() || !it.conditions.is_true(Conditions::INITIALIZED));
    let node = timeline.node.spans(|it| {
        it.meta.pool().is_some() && (!it.is_ready() || it.has_taint(keys::DISRUPTED_TAINT))
    });
    claim.into_iter().chain(node)
}

/// While the node itself, its pods or its pool's budgets may have ruled it out.
pub fn blockers(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    reason: DisruptionReason,
) -> Spans {
    let mut spans = Vec::from_iter(timeline.do_not_disrupt());
    for pod in &timeline.pods {
        spans.push(Span::new(pod.bound.at, pod.bound.at.plus(NOMINATION)));
        if reason != DisruptionReason::Drifted || !timeline.has_termination_grace() {
            spans.extend(pod.may_refuse_eviction(history));
        }
    }
    spans.extend(blocked_for(timeline, "would schedule", EVENT_SILENCE));
    if history.is_watch() {
        spans.push(Span::new(history.start(), history.start().plus(EVENT_THROTTLE)));
    }
    match history.pool_of(timeline) {
        Some(pool) => spans.extend(pool.spans(|pool| {
            pool.replicas.is_some()
                || pool.meta.deleting.is_some()
                || budgets::may_be_closed(pool, reason)
        })),
        None => spans.push(Span::until(Timestamp::MIN, None)),
    }
    spans.into_iter().collect()
}

/// For `length` after each event that gives these words as the reason.
pub fn blocked_for(
    timeline: &NodeTimeline,
    words: &str,
    length: SignedDuration,
) -> impl Iterator<Item = Span> {
    let events = timeline.events.iter().filter(|it| it.reason == "DisruptionBlocked");
    let events = events.filter(move |it| it.message.contains(words));
    events.map(move |event| Span::new(event.at, event.at.plus(length)))
}

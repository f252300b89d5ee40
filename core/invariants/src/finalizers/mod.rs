//! Letting go of a claim, its Node and its instance.

use crate::prelude::*;

const TOPIC: &str = "finalizers";

crate::catalog::invariants! {
    finalizer_before_launch::FINALIZER_BEFORE_LAUNCH,
    instance_ends_before_claim::INSTANCE_ENDS_BEFORE_CLAIM,
    released_in_order::RELEASED_IN_ORDER,
    deletion_finishes::DELETION_FINISHES,
    deletion_completes::DELETION_COMPLETES,
    deletion_has_cause::DELETION_HAS_CAUSE,
    nothing_leaks::NOTHING_LEAKS,
}

/// The state in which the instance of `timeline` was seen after `gone`, and when that was looked for.
fn outlives<'h>(
    history: &IndexedHistory,
    timeline: &NodeTimeline<'h>,
    gone: Moment,
) -> Option<(Span, Seen<'h, Instance>)> {
    let window = Span::new(gone.at, gone.at.plus(history.cloud_lag()));
    let state = if history.covers(&[Source::Instances]) {
        timeline.instance.at(window.to).or(timeline.instance.first())?
    } else {
        timeline.instance.last().filter(|it| it.at > window.to && !it.state.is_terminating())?
    };
    (state.state != InstanceState::Terminated).then_some((window, state))
}

fn stripped_claim(history: &IndexedHistory, timeline: &NodeTimeline) -> bool {
    timeline.claim.states.windows(2).any(|pair| lost_before_deletion(&pair[0].meta, &pair[1].meta))
        || timeline.claim.gone.is_some_and(|gone| !released(history, timeline, "nodeclaims", gone))
        || deleted_past_finalizer(&timeline.claim, |claim| &claim.meta)
}

fn stripped_node(history: &IndexedHistory, timeline: &NodeTimeline) -> bool {
    timeline.node.states.windows(2).any(|pair| lost_before_deletion(&pair[0].meta, &pair[1].meta))
        || timeline.node.gone.is_some_and(|gone| !released(history, timeline, "nodes", gone))
        || deleted_past_finalizer(&timeline.node, |node| &node.meta)
}

/// The API server removes an object outright if the finalizer lands while it handles the delete.
fn deleted_past_finalizer<T>(object: &ObjectHistory<T>, meta: fn(&T) -> &Meta) -> bool {
    let is_held = |last: &Meta| last.has_termination_finalizer() && last.deleting.is_none();
    let is_new = |gone: Moment| object.first().is_some_and(|first| gone.at < first.at.plus(SKEW));
    object.gone.is_some_and(is_new) && object.last().is_some_and(|last| is_held(meta(&last)))
}

fn lost_before_deletion(earlier: &Meta, later: &Meta) -> bool {
    earlier.has_termination_finalizer()
        && !later.has_termination_finalizer()
        && later.deleting.is_none()
}

/// Whether it may have been the controller that let the object go.
fn released(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    resource: &str,
    gone: Moment,
) -> bool {
    !history.covers(&[Source::ApiWrites])
        || timeline.writes_to(resource).any(|write| Span::around(gone.at).contains(write.sent))
}

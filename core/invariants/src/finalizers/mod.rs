//! Letting go of a claim, its Node and its instance.

mod progress;
mod removal;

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

/// An instance that had not ended when its claim or Node was let go.
struct Survivor<'h> {
    state: Seen<'h, Instance>,
    /// That of its end to the release.
    order: Order,
    window: Span,
}

fn survivor<'h>(
    history: &IndexedHistory,
    timeline: &NodeTimeline<'h>,
    released: Moment,
) -> Option<Survivor<'h>> {
    let window = Span::new(released.at, released.at.plus(history.cloud_lag()));
    if !history.covers(&[Source::Instances]) {
        let state = timeline
            .instance
            .last()
            .filter(|it| it.at > window.to && !it.state.is_terminating())?;
        return Some(Survivor { state, order: Order::After, window });
    }
    let ended = timeline.reached(Milestone::InstanceTerminated);
    let order = ended.map_or(Order::After, |ended| history.order(ended, released));
    let mut earlier = timeline.instance.states.iter().copied();
    let state = earlier.rfind(|it| it.moment() <= released).or(timeline.instance.first())?;
    (order != Order::Before).then_some(Survivor { state, order, window })
}

const DENIED: &str = "EC2 wrongly denied knowing the instance.";
